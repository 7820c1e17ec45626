//! Tuning files on a disk, and the environment variable.

use std::fs;
use std::path::Path;

use lanework::{Tuning, TuningFile};

use crate::harness::platform::{Folder, in_child};
use crate::harness::{builder, open, refused};

/// What `child` prints in a process of its own, with `path` in the variable.
fn opened_with(path: &Path) -> String {
    let output = in_child("tuning::disk::child").env("LANEWORK_TUNING", path).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

gpu_tests! {
    async fn child() {
        println!("{:?}", open().await.map(|gpu| gpu.capabilities().tuning.get("reduce.lanes").map(String::from)));
        assert_eq!(builder().untuned().open().await?.capabilities().tuning, Tuning::default());
    }

    async fn the_variable_loads_a_file_or_says_why_not() {
        let (folder, mut file) = (Folder::new("variable"), TuningFile::default());
        let path = folder.0.join("my cards.json");
        let missing = opened_with(&path);
        assert!(["LANEWORK_TUNING", "my cards.json", "cannot read"].iter().all(|part| missing.contains(part)), "{missing}");
        file.insert(open().await?.info(), Tuning::default().with("reduce.lanes", "64"));
        file.write(&path)?;
        assert!(opened_with(&path).contains("Ok(Some(\"64\"))"));
        assert!(opened_with("".as_ref()).contains("Ok(None)"));
    }

    async fn a_reader_never_sees_half_a_file() {
        let (folder, gpu) = (Folder::new("atomic"), open().await?);
        let path = folder.0.join("cards.json");
        let write = |len: usize| {
            let mut file = TuningFile::default();
            file.insert(gpu.info(), Tuning::default().with("long", "x".repeat(len)));
            file.write(&path)
        };
        write(1)?;
        std::thread::scope(|scope| {
            let writers = [100_000, 10].map(|len| scope.spawn(move || (0..10).filter(|_| write(len).is_ok()).count()));
            while !writers.iter().all(|writer| writer.is_finished()) {
                // Windows refuses to open a file in the instant that it is replaced.
                let error = TuningFile::read(&path).err().map(|error| error.to_string());
                assert!(error.as_ref().is_none_or(|error| cfg!(windows) && error.contains("cannot read")), "{error:?}");
            }
            assert!(writers.into_iter().all(|writer| writer.join().unwrap() == 10 || cfg!(windows)));
        });

        let before = fs::read(&path).unwrap();
        refused(write(2 << 20), &["cards.json", "limit"]);
        refused(TuningFile::default().write(folder.0.join("no/such.json")), &["such.json", "cannot write"]);
        fs::create_dir(folder.0.join("folder")).unwrap();
        refused(TuningFile::default().write(folder.0.join("folder")), &["cannot write"]);
        refused(TuningFile::read_or_new(folder.0.join("folder")), &["cannot read"]);
        assert_eq!((fs::read(&path).unwrap(), fs::read_dir(&folder.0).unwrap().count()), (before, 2));
    }
}
