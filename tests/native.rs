//! What only a native program has: threads, blocking waits, an environment and an exit.

use std::process::{Command, Output};
use std::time::{Duration, Instant};

use lanework::prelude::*;

use crate::harness::{Outcome, builder, open, run};

fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "{what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

fn start_work(gpu: &Gpu) -> Outcome {
    let a = Array::from_slice(gpu, [64, 64], &[1.0; 64 * 64])?;
    (0..20).try_for_each(|_| a.matmul(&a).map(|product| drop(product.read())))
}

/// Runs `child_process` in a process of its own, with `environment`.
fn spawn(role: &str, environment: &[(&str, &str)]) -> Output {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "native::child_process", "--nocapture"]).env("LANEWORK_TEST_CHILD", role);
    command.envs(environment.iter().copied()).output().unwrap()
}

/// Opens a device and works on it. As a child of another test, it then plays its role.
#[test]
fn child_process() {
    run(async {
        let gpu = open().await?;
        start_work(&gpu)?;
        match std::env::var("LANEWORK_TEST_CHILD").as_deref() {
            Ok("exit") => std::process::exit(42),
            Ok("reopen") => reopen()?,
            _ => assert_eq!(gpu.upload(&[1u8])?.read().await?, [1]),
        }
        Ok(())
    });
}

/// Threads, open files and resident pages, where the system tells.
fn footprint() -> Option<[usize; 3]> {
    let count = |folder| std::fs::read_dir(folder).ok().map(Iterator::count);
    let pages = std::fs::read_to_string("/proc/self/statm").ok()?.split(' ').nth(1)?.parse().ok()?;
    Some([count("/proc/self/task")?, count("/proc/self/fd")?, pages])
}

fn reopen() -> Outcome {
    let rounds = |count| (0..count).try_for_each(|_| start_work(&builder().open().wait()?));
    rounds(10)?;
    let before = footprint();
    rounds(90)?;
    if let Some(([threads, files, pages], after)) = before.zip(footprint()) {
        assert!(after[0] <= threads && after[1] <= files && after[2] < pages + 16_384, "{before:?} grew to {after:?}");
    }
    Ok(())
}

#[test]
fn a_hundred_devices_dropped_with_work_in_flight_leak_nothing() {
    let output = spawn("reopen", &[]);
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
fn the_process_may_end_with_work_in_flight() {
    for _ in 0..5 {
        let output = spawn("exit", &[]);
        assert_eq!(output.status.code(), Some(42), "{:?} {}", output.status, String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn the_environment_chooses_the_adapter() {
    for (variable, value, cause) in
        [("WGPU_ADAPTER_NAME", "Voodoo 9", "Voodoo 9"), ("WGPU_BACKEND", "glide", "WGPU_BACKEND")]
    {
        let output = spawn("open", &[(variable, value)]);
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains(cause), "{output:?}");
    }
}

gpu_tests! {
    async fn sixteen_threads_share_one_device() {
        let gpu = open().await?;
        let work = |thread: u32| -> Outcome {
            for round in 0..50 {
                let len = if round % 10 == 0 { 30_000 } else { 1 + round };
                let a = Array::from_slice(&gpu, [len], &vec![thread; len])?;
                assert_eq!((&a * 1000 + round as u32).eval()?.read().wait()?, vec![thread * 1000 + round as u32; len]);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..16).map(|thread| scope.spawn(move || work(thread))).collect();
            threads.into_iter().try_for_each(|thread| thread.join().unwrap())
        })?;
    }

    async fn work_is_submitted_with_no_further_call() {
        let gpu = open().await?;
        let buffer = gpu.zeros::<u32>(1)?;
        wait_until("the batch stayed behind", || gpu.stats().submissions == 1);
        let mut read = buffer.read();
        wait_until("the read never finished", || read.is_done());
        assert_eq!(std::thread::spawn(|| read.wait()).join().unwrap()?, [0]);
    }

    async fn calls_block_once_too_much_is_in_flight() {
        let gpu = builder().max_cost(1).open().await?;
        let a = Array::from_slice(&gpu, [16, 512], &[1.0; 8192])?;
        let b = Array::from_slice(&gpu, [512, 16], &[1.0; 8192])?;
        for launched in 1..300 {
            drop(a.matmul(&b)?);
            assert!(gpu.stats().submissions + 8 >= launched);
        }
    }

    async fn idle_memory_goes_back_to_the_system() {
        let gpu = open().await?;
        assert_eq!(gpu.upload(&vec![1u8; 1 << 20])?.read().await?.len(), 1 << 20);
        wait_until("the pools kept their memory", || gpu.stats().allocated_bytes + gpu.stats().staging_bytes == 0);
    }
}
