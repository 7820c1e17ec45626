//! A series of steps that goes on after a failure, and the table that ends it.

use std::time::Instant;

use anyhow::{Result, ensure};

#[derive(Default)]
pub struct Summary {
    rows: Vec<String>,
    notes: Vec<String>,
    failures: usize,
}

impl Summary {
    pub fn step(&mut self, name: &str, step: impl FnOnce() -> Result<()>) {
        eprintln!("\n==> {name}");
        let start = Instant::now();
        let verdict = match step() {
            Ok(()) => "ok",
            Err(error) => {
                eprintln!("error: {error:#}");
                self.failures += 1;
                "FAILED"
            }
        };
        self.rows.push(format!("{verdict:<6} {:>6.1} s  {name}", start.elapsed().as_secs_f64()));
    }

    /// Records something that was not run, to be shown under the table.
    pub fn note(&mut self, note: &str) {
        self.notes.push(note.into());
    }

    /// Prints the table, and fails if any step did.
    pub fn finish(self) -> Result<()> {
        eprintln!("\n==> summary\n{}", self.rows.join("\n"));
        for note in &self.notes {
            eprintln!("note: {note}");
        }
        ensure!(self.failures == 0, "{} of {} steps failed", self.failures, self.rows.len());
        Ok(())
    }
}
