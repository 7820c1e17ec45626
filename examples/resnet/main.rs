//! Names what is in a photo, with ResNet-18 trained on ImageNet.
//!
//! The network is `benches/src/convolution/resnet.rs`, which the benchmark shares. Each of its layers is one
//! convolution, with the bias, the shortcut and the activation in its epilogue.

mod hub;
mod photo;
mod weights;

use std::fs;
use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use benches::convolution::reference::{self, Planes};
use benches::convolution::resnet::Network;
use clap::Parser;
use lanework::prelude::*;

const WEIGHTS: [&str; 2] = ["timm/resnet18.a1_in1k", "model.safetensors"];
const NAMES: [&str; 2] = ["microsoft/resnet-50", "config.json"];

/// Names what is in a photo, with ResNet-18.
#[derive(Parser)]
struct Options {
    /// A JPEG or PNG file
    photo: PathBuf,
    /// A safetensors file; without one, timm/resnet18.a1_in1k is downloaded from Hugging Face (47 MB)
    weights: Option<PathBuf>,
    /// Print every logit, one a line, and not the five likeliest classes
    #[arg(long)]
    logits: bool,
    /// Also run the network in f64 on the CPU, and fail unless the logits agree within 1e-3
    #[arg(long)]
    check: bool,
}

fn class_names() -> Result<Vec<String>> {
    hub::load(NAMES, |path| {
        let config: serde_json::Value = serde_json::from_slice(&fs::read(path)?)?;
        let name = |class: usize| Some(config["id2label"][class.to_string()].as_str()?.to_string());
        (0..1000).map(name).collect::<Option<_>>().context("it does not name 1,000 classes")
    })
}

fn print_likeliest(logits: &[f32]) -> Result<()> {
    // Weights with another number of classes were trained on something else.
    let names = if logits.len() == 1000 { class_names() } else { Ok(Vec::new()) };
    let names = names.inspect_err(|error| eprintln!("showing the classes by number: {error:#}")).unwrap_or_default();
    let mut classes: Vec<_> = (0..logits.len()).collect();
    classes.sort_by(|&a, &b| logits[b].total_cmp(&logits[a]));
    let odds = |class: usize| (logits[class] - logits[classes[0]]).exp();
    let total: f32 = (0..logits.len()).map(odds).sum();
    for &class in classes.iter().take(5) {
        let name = names.get(class).cloned().unwrap_or_else(|| format!("class {class}"));
        writeln!(io::stdout(), "{:5.1}%  {name}", 100.0 * odds(class) / total)?;
    }
    Ok(())
}

fn main() -> Result<()> {
    env_logger::init();
    let options = Options::parse();
    let pixels = photo::load(&options.photo).with_context(|| format!("cannot read {}", options.photo.display()))?;
    let model = match &options.weights {
        Some(path) => weights::load(path).with_context(|| format!("cannot use {}", path.display()))?,
        None => hub::load(WEIGHTS, weights::load)?,
    };

    let gpu = Gpu::open().wait()?;
    let network = Network::new(&gpu, &model)?;
    let classify =
        || network.logits(&Array::from_slice(&gpu, [1, 3, photo::SIDE, photo::SIDE], &pixels)?)?.read().wait();
    // The first run compiles the kernels.
    classify()?;
    let start = Instant::now();
    let logits = classify()?;
    eprintln!("{:.2?} on {}", start.elapsed(), gpu.info().name);

    if options.check {
        let exact = reference::logits(&model, &Planes::new(photo::SIDE, &pixels));
        let gaps = exact.iter().zip(&logits).map(|(exact, &logit)| (exact - f64::from(logit)).abs());
        let gap = gaps.max_by(f64::total_cmp).unwrap_or_default();
        ensure!(gap <= 1e-3, "a logit is {gap:.1e} from the CPU's");
        eprintln!("the logits are within {gap:.1e} of the CPU's");
    }
    if options.logits {
        return Ok(logits.iter().try_for_each(|logit| writeln!(io::stdout(), "{logit}"))?);
    }
    print_likeliest(&logits)
}
