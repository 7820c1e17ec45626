//! `LANEWORK_PROFILE`, on this same program. The command's tests have a program that closes its device.

use super::{churn, launch};
use crate::harness::builder;
use crate::harness::platform::{Folder, in_child};

const CHILD: &str = "LANEWORK_TEST_CHILD";

#[test]
fn a_program_that_exits_with_work_queued_leaves_its_profile() {
    if std::env::var_os(CHILD).is_some() {
        let gpu = builder().open().wait().unwrap();
        let (kernel, mut x) = (churn().build(&gpu).unwrap(), gpu.zeros::<u32>(64).unwrap());
        let _second = builder().open().wait().unwrap();
        let _scope = gpu.scope("unfinished");
        (0..300).try_for_each(|_| launch(&kernel, &mut x, 1000)).unwrap();
        std::process::exit(7);
    }
    let parent = Folder::new("profile");
    let folder = parent.0.join("not there yet");
    let name = std::thread::current().name().unwrap().to_string();
    let output = in_child(&name).env(CHILD, "1").env("LANEWORK_PROFILE", &folder).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(7), "{said}");

    let [table, trace, page] = ["txt", "json", "html"]
        .map(|extension| std::fs::read_to_string(folder.join("lanework-profile").with_extension(extension)).unwrap());
    assert!(said.contains(&table) && table.contains("This card's ceilings") && page.contains("unfinished"), "{said}");
    assert!(table.lines().any(|line| line.split_whitespace().take(3).eq(["churn", "kernel", "300"])), "{table}");
    assert_eq!(trace.matches(r#""cat":"kernel""#).count(), 300);
}
