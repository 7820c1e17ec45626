// What `cargo xtask release-check` runs: the README's example, which asserts its own result.

const { once } = require("node:events");
const { pageTest } = require("./browser.cjs");

pageTest("the README's example runs", { path: "" }, async (page) => {
  const example = async () => {
    const app = await import("./pkg/app.js");
    await app.default();
    await app.run();
  };
  // A panic leaves the promise pending.
  await Promise.race([page.evaluate(example), once(page, "pageerror")]);
});
