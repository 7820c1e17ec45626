// What `cargo xtask web --check` runs. One process, so that the tests share one browser and run in turn.

require("./demo.cjs");
require("./memory.cjs");
require("./minimal.cjs");
require("./spectrum.cjs");
