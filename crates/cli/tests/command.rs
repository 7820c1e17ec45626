//! Runs the `lanework` command as a script would.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

const PLAIN: &str = "@group(0) @binding(0) var<storage> x: array<f32>;
@group(1) @binding(0) var<storage, read_write> y: array<vec4f>;
@group(0) @binding(1) var<uniform> alpha: f32;
@group(0) @binding(2) var<uniform> spare: vec2u;
@compute @workgroup_size(8, 4)
fn scale(@builtin(global_invocation_id) id: vec3u) { y[id.x] *= alpha * x[id.y]; }
";

const DEMANDING: &str = "enable f16, subgroups;
override LANES: u32;
@group(0) @binding(0) var<storage, read_write> x: array<f16>;
var<workgroup> tile: array<f32, 8192>;
@compute @workgroup_size(LANES)
fn wide() { if subgroupElect() { x[0] = f16(subgroupAdd(tile[1])); } }
@compute @workgroup_size(1)
fn narrow() { x[0] = 1h; }
";

struct Ran {
    code: i32,
    out: String,
    errors: String,
}

impl Ran {
    fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).expect(line)).collect()
    }
}

/// A test's own empty folder, in which the command runs.
struct Folder(PathBuf);

impl Folder {
    fn with(files: &[(&str, &[u8])]) -> Self {
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(std::thread::current().name().unwrap());
        _ = fs::remove_dir_all(&path);
        fs::create_dir_all(&path).unwrap();
        files.iter().for_each(|(name, contents)| fs::write(path.join(name), contents).unwrap());
        Self(path)
    }

    fn run(&self, variables: &[(&str, &str)], args: &[&str]) -> Ran {
        let mut command = Command::new(env!("CARGO_BIN_EXE_lanework"));
        let output = command.current_dir(&self.0).args(args).envs(variables.iter().copied()).output().unwrap();
        let [out, errors] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { code: output.status.code().expect(&errors), out, errors }
    }

    fn without_gpu(&self, args: &[&str]) -> Ran {
        self.run(&[("WGPU_BACKEND", "none")], args)
    }
}

#[test]
fn check_lists_the_arguments_of_a_file_however_it_was_saved() {
    let windows = format!("\u{feff}{}", PLAIN.replace('\n', "\r\n"));
    let folder = Folder::with(&[("plain.wgsl", PLAIN.as_bytes()), ("from windows.wgsl", windows.as_bytes())]);
    let ran = folder.without_gpu(&["check", "--json", "--portable", "plain.wgsl", "from windows.wgsl"]);
    let files = ran.json();
    assert_eq!((ran.code, &files[0]["portable"], &files[0]["kernels"]), (0, &json!(true), &files[1]["kernels"]));
    assert_eq!(files[0]["kernels"][0]["workgroup_size"], json!([8, 4, 1]));
    let arguments = json!([
        {"name": "x", "role": "input", "type": "array<f32>", "bytes": 4, "used": true},
        {"name": "y", "role": "output", "type": "array<vec4<f32>>", "bytes": 16, "used": true},
        {"name": "alpha", "role": "value", "type": "f32", "bytes": 4, "used": true},
        {"name": "spare", "role": "value", "type": "vec2<u32>", "bytes": 8, "used": false},
    ]);
    assert_eq!(files[0]["kernels"][0]["arguments"], arguments);
    assert!(folder.without_gpu(&["check", "plain.wgsl"]).out.contains("value  spare: vec2<u32> (unused)"));
}

#[test]
fn check_tells_what_is_beyond_the_defaults() {
    let folder = Folder::with(&[("a.wgsl", DEMANDING.as_bytes())]);
    let check = |more: &[&str]| folder.without_gpu(&[&["check", "a.wgsl", "--constant", "LANES=512"], more].concat());
    let file = &check(&["--json"]).json()[0];
    assert_eq!(file["features"], json!(["SUBGROUP", "SHADER_F16"]));
    let limits = file["kernels"][0]["limits"].as_array().unwrap().iter();
    let expected = json!([
        ["max_compute_invocations_per_workgroup", 512, 256],
        ["max_compute_workgroup_size_x", 512, 256],
        ["max_compute_workgroup_storage_size", 32768, 16384],
    ]);
    assert_eq!(limits.map(|it| json!([it["limit"], it["needed"], it["default"]])).collect::<Value>(), expected);
    assert_eq!((&file["kernels"][1]["name"], &file["kernels"][1]["limits"]), (&json!("narrow"), &json!([])));

    assert_eq!([check(&[]).code, check(&["--portable"]).code, check(&["--entry-point", "other"]).code], [0, 1, 1]);
    assert!(
        check(&[]).out.contains("needs the feature SHADER_F16")
            && !check(&["--entry-point", "narrow"]).out.contains("wide")
    );
    let unset = folder.without_gpu(&["check", "a.wgsl"]);
    assert!(unset.code == 1 && unset.errors.contains("LANES"), "{}", unset.errors);
}

#[test]
fn check_gives_each_file_its_own_constants_and_counts_directives_and_fixed_arrays() {
    let sized = b"override /* lanes */ N: u32; @compute @workgroup_size(N) fn main() {}";
    let huge = b"@group(0) @binding(0) var<storage, read_write> a: array<u32, 100000000>;
                 @compute @workgroup_size(1) fn main() { a[0] = 1u; }";
    let half = b"enable f16;\n// To override N, see the other file.\nfn nothing() {}";
    let folder = Folder::with(&[("sized", sized), ("huge", huge), ("half", half), ("broken", b"override N")]);
    let ran = folder.without_gpu(&["check", "--json", "--constant", "N=64", "sized", "huge", "half"]);
    let files = ran.json();
    assert_eq!((ran.code, &files[0]["portable"], &files[2]["features"]), (0, &json!(true), &json!(["SHADER_F16"])));
    assert_eq!(files[1]["kernels"][0]["limits"][0]["limit"], "max_storage_buffer_binding_size");
    assert_eq!(folder.without_gpu(&["check", "--constant", "N=64", "huge"]).code, 1);
    assert!(folder.without_gpu(&["check", "--constant", "N=64", "huge", "broken"]).errors.contains("1 of 2 files"));
}

#[test]
fn check_places_each_mistake_and_goes_on() {
    let (syntax, typing) = ("\u{feff}\r\n/* é */ fn f() { let a = nothing; }", "fn f() {\n\n    let a = 1u + 1f;\n}");
    let deep = format!("const a = 1{};", " + 1".repeat(100_000));
    let files = [
        ("syntax", syntax.as_bytes()),
        ("typing", typing.as_bytes()),
        ("deep", deep.as_bytes()),
        ("binary", b"\xff\xfe\0"),
        ("good", PLAIN.as_bytes()),
    ];
    let (folder, args) = (Folder::with(&files), ["check", "syntax", "typing", "deep", "binary", "missing", "good"]);
    let ran = folder.without_gpu(&[&args[..], &["--json"]].concat());
    let found: Value =
        ran.json().iter().map(|file| json!([file["valid"], file["error"]["line"], file["error"]["column"]])).collect();
    let unplaced = json!([false, null, null]);
    assert_eq!(
        (ran.code, found),
        (1, json!([[false, 2, 26], [false, 3, 13], unplaced, unplaced, unplaced, [true, null, null]]))
    );

    let ran = folder.without_gpu(&args);
    for part in ["syntax:2:26: error: no definition", "typing:3:13: error: ", "cannot read missing", "5 of 6 files"] {
        assert!(ran.errors.contains(part), "{}", ran.errors);
    }
    assert!(ran.code == 1 && ran.out.starts_with("good: valid"));
}

#[test]
fn check_prints_each_language_alone() {
    let folder = Folder::with(&[("a.wgsl", PLAIN.as_bytes())]);
    for (language, mark) in [("spirv", "LocalSize 8 4 1"), ("msl", "metal::float4"), ("hlsl", "[numthreads(8, 4, 1)]")]
    {
        let ran = folder.without_gpu(&["check", "a.wgsl", "--emit", language]);
        assert!(ran.code == 0 && ran.out.contains(mark) && !ran.out.contains("a.wgsl"), "{}{}", ran.out, ran.errors);
        let described = folder.without_gpu(&["check", "a.wgsl", "--emit", language, "--json"]).json();
        assert_eq!(described[0]["kernels"][0]["translation"].as_str().unwrap().trim_end(), ran.out.trim_end());
    }
}

#[test]
fn the_exit_codes_are_those_in_the_help() {
    let folder = Folder::with(&[]);
    for command in ["info", "check", "selftest", "bench", "tune"] {
        let help = folder.without_gpu(&[command, "--help"]);
        assert!(help.code == 0 && help.out.contains("--json") && help.out.contains("3  there is no adapter"));
    }
    for (args, code) in [
        (&["check"][..], 2),
        (&["check", "a", "--constant", "N"], 2),
        (&["selftest", "no such test"], 2),
        (&["bench", "--largest", "9"], 2),
        (&["info", "--measure"], 3),
        (&["selftest", "--json"], 3),
        (&["bench"], 3),
    ] {
        let ran = folder.without_gpu(args);
        assert!(
            ran.code == code && ran.out.is_empty() && ran.errors.starts_with("error: "),
            "{args:?}: {}",
            ran.errors
        );
    }
}

#[test]
fn info_measures_each_adapter_whichever_has_been_tuned() {
    let folder = Folder::with(&[("none.json", br#"{"lanework_tuning": 1, "cards": []}"#)]);
    let ran = folder.run(&[("LANEWORK_TUNING", "none.json")], &["info", "--measure", "--json"]);
    assert!(ran.code == 0 && !ran.out.is_empty(), "{}", ran.errors);
    for adapter in ran.json() {
        let figures = adapter["measured"].as_object().unwrap();
        assert!(figures.len() == 8 && figures.values().all(|figure| figure.as_f64() > Some(0.0)), "{adapter}");
    }
}

#[test]
fn a_case_of_the_sweep_is_written_as_its_error_shows() {
    let folder = Folder::with(&[]);
    let refusal = folder.without_gpu(&["bench", "--drawn", "sum"]).errors;
    let example = refusal.split_once("such as ").expect(&refusal).1.lines().next().unwrap();
    let ran = folder.run(&[], &["bench", "--json", "--drawn", example]);
    assert!(ran.code == 0 && ran.json()[0]["case"] == example, "{}", ran.errors);
}

#[test]
fn selftest_passes_in_every_area() {
    let ran = Folder::with(&[]).run(&[], &["selftest", "--json"]);
    let report = &ran.json()[0];
    assert!(ran.code == 0 && report["failed"] == 0 && report["skipped"].as_u64() <= Some(1), "{}", ran.out);
    assert!(report["adapter"]["driver"].is_string() && report["version"] == env!("CARGO_PKG_VERSION"));
    let areas = "transfer kernel map reduce random matmul convolution pooling stencil filter fft scan sort compact histogram scatter";
    for area in areas.split(' ') {
        let is_its = |test: &Value| test["name"].as_str().unwrap().starts_with(area) && test["verdict"] == "passed";
        assert!(report["tests"].as_array().unwrap().iter().any(is_its), "{area}");
    }
}

#[test]
fn a_variable_profiles_a_program_that_knows_nothing_of_it() {
    let folder = Folder::with(&[("a file", b"")]);
    let run = |value| folder.run(&[("LANEWORK_PROFILE", value)], &["selftest", "--webgpu-defaults", "map/add", "f64"]);
    let ran = run("0");
    assert!(
        ran.code == 0 && ran.out.contains("1 passed, 0 failed and 1 skipped") && ran.out.contains("lacks SHADER_"),
        "{}",
        ran.out
    );
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 1);

    let ran = run("new/folder");
    let table = fs::read_to_string(folder.0.join("new/folder/lanework-profile.txt")).expect(&ran.errors);
    assert!(
        ran.code == 0 && ran.errors.contains(&table) && table.contains("eval (map)") && table.contains("% memory"),
        "{table}"
    );
    assert_eq!(fs::read_dir(folder.0.join("new/folder")).unwrap().count(), 3);

    let ran = run("a file");
    assert!(ran.code == 1 && ran.errors.contains("LANEWORK_PROFILE must be 1, 0 or a folder"), "{}", ran.errors);
}

#[test]
fn tune_adds_this_card_to_a_file_and_leaves_a_damaged_one_alone() {
    let folder = Folder::with(&[]);
    let file = folder.0.join("my cards.json");
    let run = |args: &str| folder.run(&[("LANEWORK_TUNING", "my cards.json")], &args.split(' ').collect::<Vec<_>>());
    let json = |args: &str| {
        let ran = run(args);
        assert_eq!(ran.code, 0, "{args}: {}", ran.errors);
        ran.json().remove(0)
    };
    let refuses = |args: &str, code: i32, cause: &str| {
        let ran = run(args);
        assert!(ran.code == code && ran.errors.contains(cause), "{args}: {} {}", ran.code, ran.errors);
    };
    let other = json!({"adapter": "another", "id": "0000:0000", "backend": "metal", "driver": "", "choices": {}, "checksum": "e19b8961"});
    fs::write(&file, json!({"lanework_tuning": 1, "cards": [other]}).to_string()).unwrap();
    refuses("tune --show", 1, "another card");
    refuses("bench add:8", 1, "LANEWORK_TUNING");

    let report = json("tune --only reduce --set fft.radix=8 --budget 0.5 --json");
    assert_eq!((&report["jobs"][0]["job"], &report["choices"]["fft.radix"]), (&json!("reduce"), &json!("8")));
    assert_eq!(json("tune --show --json")["choices"], report["choices"]);
    assert_eq!(json("tune --budget 0 --json")["choices"], report["choices"]);
    assert_eq!(json("bench add:8 --json")["case"], "add:8");
    assert_eq!(json("selftest map/add --json")["adapter"]["tuning"], report["choices"]);
    let text = fs::read_to_string(&file).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["cards"][0], other);

    assert_eq!(json("tune --list --only fft --json")["fft.radix"], json!(["4", "8", "16"]));
    refuses("tune --set fft.radix=5", 2, "4, 8, 16");
    refuses("tune --budget=-1", 2, "negative");
    refuses("tune --only scan", 2, "matmul");
    refuses("tune no/such/folder.json", 1, "cannot write");
    assert_eq!(folder.without_gpu(&["tune"]).code, 3);
    let edited = text.replace("\"8\"", "\"4\"");
    fs::write(&file, &edited).unwrap();
    refuses("tune", 1, "checksum");
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);
}
