//! A tuning file's text.

use lanework::wgpu::{AdapterInfo, Backend};
use lanework::{Error, Tuning, TuningFile};

use crate::harness::{builder, open, refused};

/// As the first release wrote it. It must open in every later one, so it is never changed.
const VERSION_1: &str = include_str!("version-1.json");

fn lavapipe(like: &AdapterInfo) -> AdapterInfo {
    let (name, driver, driver_info) =
        ("llvmpipe (LLVM 23.1.1, 256 bits)".into(), "llvmpipe".into(), "Mesa 26.2.3 (LLVM 23.1.1)".into());
    AdapterInfo { name, vendor: 0x10005, device: 0, backend: Backend::Vulkan, driver, driver_info, ..like.clone() }
}

gpu_tests! {
    async fn a_file_of_version_1_opens_however_it_was_saved() {
        assert_eq!(TuningFile::parse(VERSION_1)?.to_string(), VERSION_1.replace('\r', ""));
        let (info, lines) = (lavapipe(open().await?.info()), VERSION_1.lines());
        let windows = format!("\u{feff}{}\r\n", lines.clone().collect::<Vec<_>>().join("\r\n"));
        for text in [VERSION_1, &windows, &lines.map(str::trim).collect::<String>()] {
            let tuning = TuningFile::parse(text)?.get(&info)?;
            assert_eq!((tuning.get("reduce.lanes"), tuning.get("matmul.large.tile")), (Some("32"), Some("128x128x8/8x8")));
        }
    }

    async fn one_file_holds_several_cards_and_gives_each_only_its_own() {
        let (gpu, mut file) = (open().await?, TuningFile::default());
        let ([mine, old, other], info) = (["32", "64", "128"].map(|lanes| Tuning::default().with("reduce.lanes", lanes)), gpu.info());
        let odd = AdapterInfo { name: "a \"card\"\n\\ ü".into(), ..info.clone() };
        file.insert(&odd, other.clone());
        let error = refused(builder().tuning(file.clone()).open().await, &["another card", "a \\\"card", "tune on this card"]);
        assert!(matches!(error, Error::Invalid(_)));
        file.insert(&AdapterInfo { driver_info: "0.1".into(), ..info.clone() }, old.clone());
        refused(builder().tuning(file.clone()).open().await, &["another driver", "0.1\""]);
        refused(builder().tuning(file.clone()).wrap(gpu.device(), &gpu.wgpu_queue()), &["another driver"]);

        file.insert(info, old);
        file.insert(info, mine.clone());
        let file = TuningFile::parse(&file.to_string())?;
        assert_eq!(file.get(&odd)?, other);
        refused(file.get(&AdapterInfo { backend: Backend::Noop, ..info.clone() }), &["3 other cards"]);
        refused(file.get(&AdapterInfo { device: !info.device, ..info.clone() }), &["3 other cards"]);
        assert_eq!(builder().tuning(file.clone()).open().await?.capabilities().tuning, mine);
        assert_eq!(builder().tuning(file).untuned().open().await?.capabilities().tuning, Tuning::default());
    }

    async fn a_damaged_or_edited_file_is_refused_with_the_cause() {
        let edited = |old: &str, new: &str| TuningFile::parse(&VERSION_1.replacen(old, new, 1));
        refused(edited("\"32\"", "\"64\""), &["checksum of card 1", "llvmpipe", "edited", "tune again"]);
        refused(edited("26.2.3", "26.2.4"), &["checksum"]);
        refused(edited("\"32\"", "32"), &["\"reduce.lanes\" of card 1 is no string"]);
        refused(edited("\"checksum\"", "\"sum\""), &["card 1 has no `checksum`"]);
        refused(edited("\"id\"", "\"note\": 1, \"id\""), &["unknown member \"note\""]);
        refused(edited("\"id\"", "\"id\": \"\", \"id\""), &["`id` twice"]);
        refused(edited("\"reduce.lanes\"", &format!("{}\"\"", "\"\": \"\", ".repeat(1000))), &["choices, past the limit of 1000"]);
        refused(edited(": 1,", ": 2,"), &["version 2", "reads version 1"]);
        refused(edited("\"cards\":", "\"cards\""), &["damaged", "line 3"]);
        let cards = &VERSION_1[VERSION_1.find('[').unwrap() + 1..VERSION_1.rfind(']').unwrap()];
        refused(edited("[", &format!("[{cards},")), &["comes twice"]);
        for text in ["", "[]", "{}", "null", "{\"lanework_tuning\": \"1\"}", &"[".repeat(100_000)] {
            refused(TuningFile::parse(text), &["no tuning file"]);
        }
        assert!(matches!(refused(TuningFile::parse(&" ".repeat(2 << 20)), &["limit"]), Error::Limit(_)));

        let (text, mut rng) = (VERSION_1.trim_end(), fastrand::Rng::with_seed(1));
        for (at, byte) in text.bytes().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace()) {
            let other = char::from(byte ^ 1 << rng.u8(..7));
            assert!(TuningFile::parse(&text[..at]).is_err(), "cut at {at}");
            assert!(TuningFile::parse(&format!("{}{other}{}", &text[..at], &text[at + 1..])).is_err(), "{other:?} at {at}");
        }
    }
}
