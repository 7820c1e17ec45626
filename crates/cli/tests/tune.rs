//! Runs `lanework tune` as a script would.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

/// The exit code, and all that it prints, with `LANEWORK_TUNING` set to `file`.
fn lanework(file: &Path, args: &str) -> (i32, String) {
    let output =
        Command::new(env!("CARGO_BIN_EXE_lanework")).env("LANEWORK_TUNING", file).args(args.split(' ')).output();
    let output = output.unwrap();
    let text = if output.status.success() { output.stdout } else { output.stderr };
    (output.status.code().unwrap(), String::from_utf8(text).unwrap())
}

#[test]
fn it_adds_this_card_to_a_file_and_leaves_a_damaged_one_alone() {
    let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join("my cards.json");
    let json = |args: &str| {
        let (code, text) = lanework(&file, args);
        assert_eq!(code, 0, "{text}");
        serde_json::from_str::<Value>(&text).unwrap()
    };
    let refuses = |args: &str, code: i32, cause: &str| {
        let ran = lanework(&file, args);
        assert!(ran.0 == code && ran.1.contains(cause), "{args}: {ran:?}");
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
    let text = fs::read_to_string(&file).unwrap();
    assert_eq!(serde_json::from_str::<Value>(&text).unwrap()["cards"][0], other);

    assert_eq!(json("tune --list --only fft --json")["fft.radix"], json!(["4", "8", "16"]));
    refuses("tune --set fft.radix=5", 2, "4, 8, 16");
    refuses("tune --budget=-1", 2, "negative");
    refuses("tune --only scan", 2, "matmul");
    refuses("tune no/such/folder.json", 1, "cannot write");
    let edited = text.replace("\"8\"", "\"4\"");
    fs::write(&file, &edited).unwrap();
    refuses("tune", 1, "checksum");
    assert_eq!(fs::read_to_string(&file).unwrap(), edited);
}
