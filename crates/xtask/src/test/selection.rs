//! Which tests run, and how much they try, on any rig.

/// The variable that tells the harness to try more.
const THOROUGH: &str = "LANEWORK_TEST_THOROUGH";

#[derive(clap::Args)]
pub struct Selection {
    /// Try more sizes and seeds in each test
    #[arg(long)]
    pub thorough: bool,
    /// Filters and flags for the test harness; with any, the examples do not run
    #[arg(last = true)]
    pub filter: Vec<String>,
}

impl Selection {
    /// What the harness is told, besides its pass.
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, &'static str)> {
        self.thorough.then_some((THOROUGH, "1")).into_iter()
    }

    /// The harness's arguments. The `skipped` tests are left out, unless there is a filter.
    pub fn arguments<'a>(&'a self, skipped: &'a [impl AsRef<str>]) -> Vec<&'a str> {
        if self.filter.is_empty() {
            skipped.iter().flat_map(|name| ["--skip", name.as_ref()]).collect()
        } else {
            self.filter.iter().map(String::as_str).collect()
        }
    }
}
