//! Tuning files on a disk, which a browser has not.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::file::{MAX_BYTES, TuningFile, refusal};
use crate::Result;

fn origin(path: &Path) -> String {
    format!(" `{}`", path.display())
}

/// Puts `text` at `path` in one step, by way of a new file beside it.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    static WRITTEN: AtomicU64 = AtomicU64::new(0);
    // A link stays a link.
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let mut beside = path.clone().into_os_string();
    beside.push(format!(".{}-{}.new", std::process::id(), WRITTEN.fetch_add(1, Relaxed)));
    let write = |mut file: File| {
        file.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&path) {
            file.set_permissions(old.permissions())?;
        }
        file.sync_all()
    };
    let file = File::create_new(&beside)?;
    write(file).and_then(|()| fs::rename(&beside, &path)).inspect_err(|_| drop(fs::remove_file(&beside)))
}

impl TuningFile {
    pub(super) const VARIABLE: &str = "LANEWORK_TUNING";

    /// The path that `LANEWORK_TUNING` names, if it is set and not empty.
    pub fn of_environment() -> Option<PathBuf> {
        std::env::var_os(Self::VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from)
    }

    /// Reads and [validates](Self::parse) the file at `path`.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let (origin, mut text) = (origin(path.as_ref()), Vec::new());
        File::open(path)
            .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut text))
            .map_err(|error| refusal(&origin, format_args!("cannot read it: {error}")))?;
        Self::parse_from(origin, &text)
    }

    /// As [`read`](Self::read), and one with no cards if nothing is at `path`.
    pub fn read_or_new(path: impl AsRef<Path>) -> Result<Self> {
        if matches!(path.as_ref().try_exists(), Ok(false)) { Ok(Self::default()) } else { Self::read(path) }
    }

    /// Reads the file at `path`, or starts one, and writes it back once `change` has had it. Other updates of that path
    /// wait their turn, by a lock on an empty file beside it.
    pub fn update(path: impl AsRef<Path>, change: impl FnOnce(&mut Self)) -> Result<()> {
        let (path, mut beside) = (path.as_ref(), path.as_ref().as_os_str().to_owned());
        beside.push(".lock");
        let _turn = (File::create(beside).and_then(|turn| turn.lock().map(|()| turn)))
            .map_err(|error| refusal(&origin(path), format_args!("cannot write it: {error}")))?;
        let mut file = Self::read_or_new(path)?;
        change(&mut file);
        file.write(path)
    }

    /// Writes it to `path` atomically: a reader, or a crash, finds all of the old file there or all of the new one.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        let (origin, text) = (origin(path.as_ref()), self.to_string());
        Self::parse_from(origin.clone(), text.as_bytes())?;
        replace(path.as_ref(), &text).map_err(|error| refusal(&origin, format_args!("cannot write it: {error}")))
    }
}
