//! Records the errors that reach the log: the validation layer's, and those of wgpu calls outside any error scope.

use std::sync::{Mutex, Once};

static LOGGED: Mutex<Vec<String>> = Mutex::new(Vec::new());

struct Recorder;

impl log::Log for Recorder {
    fn enabled(&self, metadata: &log::Metadata) -> bool {
        metadata.level() == log::Level::Error
    }

    fn log(&self, record: &log::Record) {
        // The loader reports each driver that it cannot load as an error, and wgpu an interface that Wine lacks.
        let text = record.args().to_string();
        if self.enabled(record.metadata())
            && !text.contains("Loader Message")
            && !text.starts_with("create_factory_media failed")
            && !text.trim_start().starts_with("objects:")
        {
            LOGGED.lock().unwrap().push(text);
        }
    }

    fn flush(&self) {}
}

pub fn record() {
    static LOGGER: Once = Once::new();
    LOGGER.call_once(|| {
        log::set_logger(&Recorder).unwrap();
        log::set_max_level(log::LevelFilter::Error);
    });
}

pub fn take() -> Vec<String> {
    std::mem::take(&mut *LOGGED.lock().unwrap())
}
