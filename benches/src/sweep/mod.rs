//! Some hundreds of cases drawn from a seed, over all operations, element types, sizes and views.
//!
//! A case is written `operation/type/view/shape/arguments`, as in `sum/f32/offset/300x4001/1x1`. `benches/peers/sweep.py`
//! makes the same data from that, and the two sides' samples of the result are compared.

mod data;
mod forms;
mod operations;
mod table;
mod variations;

use std::fmt;
use std::str::FromStr;
use std::sync::mpsc::{self, TryRecvError};

use anyhow::{Context, Result};
use fastrand::Rng;
use lanework::wgpu::{DeviceType, Features};
use lanework::{Array, Gpu};

use self::data::{VIEWS, Work};
use self::operations::{ALGORITHMS, FUNCTIONS};
use self::table::Operation;
use self::variations::VARIATIONS;
use crate::timing::{self, Effort};

/// Cases of 2 to this power elements and more are the large ones.
const LARGE: f64 = 22.0;

const EFFORT: Effort = Effort { warm_up_seconds: 0.01, batch_seconds: 0.008, batches: 3 };

/// One operation on one kind of data.
#[derive(Clone, Debug)]
pub struct Drawn {
    operation: &'static Operation,
    variant: usize,
    view: &'static str,
    shape: Vec<usize>,
    arguments: Vec<usize>,
}

/// What a [`Drawn`] case took.
#[derive(Clone, Debug)]
pub struct Swept {
    /// The median time of a call.
    pub seconds: f64,
    /// The device memory that one call allocated, its result included.
    pub bytes: u64,
    /// Some elements of the result.
    pub sample: Vec<f32>,
}

impl Drawn {
    /// The cases of `seed`, with at most 2 to the power `largest` elements.
    ///
    /// Each function of single elements gets one, and so does each variation. Each algorithm gets a small and a large
    /// one, and two of which the second is ten times the first along the first axis.
    pub fn all(seed: u64, largest: u32) -> Vec<Self> {
        let (mut rng, mut cases, largest) = (Rng::with_seed(seed), Vec::new(), f64::from(largest));
        let large = LARGE.min(largest * 0.8);
        let mut draw = |operation: &'static Operation, (least, most): (f64, f64)| {
            let variant = if rng.bool() { 0 } else { rng.usize(..operation.variants.len()) };
            let view = if rng.bool() { VIEWS[0] } else { VIEWS[rng.usize(..VIEWS.len())] };
            // No array takes more memory than the largest of `f32`, with what its view leaves out.
            let room = (operation.variants[variant].bytes.max(4) as f64 / 4.0).log2() + f64::from(view != VIEWS[0]);
            let size = least + rng.f64() * (most - room - operation.form.growth() - least).max(0.0);
            let (shape, arguments) = operation.form.draw(&mut rng, size);
            Self { operation, variant, view, shape, arguments }
        };
        let by_turns = |i: usize| if (seed ^ i as u64).is_multiple_of(2) { (0.0, large) } else { (large, largest) };
        for (i, function) in FUNCTIONS.iter().enumerate() {
            cases.push(draw(function, by_turns(i)));
        }
        for algorithm in ALGORITHMS {
            let step = draw(algorithm, (large * 0.6, largest - 10f64.log2()));
            let mut tenfold = step.clone();
            tenfold.shape[0] *= 10;
            cases.extend([draw(algorithm, (0.0, large)), draw(algorithm, (large, largest)), step, tenfold]);
        }
        for (i, variation) in VARIATIONS.iter().copied().flatten().enumerate() {
            cases.push(draw(variation, by_turns(i)));
        }
        cases
    }

    /// The features that its element type needs and `gpu` lacks.
    pub fn lacks(&self, gpu: &Gpu) -> Features {
        let needed = match self.operation.variants[self.variant].element {
            "f64" | "c128" => Features::SHADER_F64 | Features::SHADER_INT64,
            "i64" | "u64" => Features::SHADER_INT64,
            _ => Features::empty(),
        };
        needed - gpu.capabilities().features
    }

    /// Times the case. The card must be [warm](warm_up), and stays so.
    pub async fn run(&self, gpu: &Gpu) -> Result<Swept> {
        let (work, bytes, sample) = keeping_warm(gpu, || self.prepare(gpu))?;
        Ok(Swept { seconds: timing::median_with(gpu, EFFORT, async || Ok(work().map(drop)?)).await?, bytes, sample })
    }

    fn prepare(&self, gpu: &Gpu) -> Result<(Work, u64, Vec<f32>)> {
        let work = (self.operation.variants[self.variant].prepare)(gpu, self)?;
        let sample = work()?.sample()?;
        gpu.finish().wait()?;
        gpu.trim();
        let before = gpu.stats().allocated_bytes;
        work()?;
        Ok((work, gpu.stats().allocated_bytes.saturating_sub(before), sample))
    }
}

/// Raises the card's clock.
pub fn warm_up(gpu: &Gpu) -> Result<()> {
    keeping_warm(gpu, || {
        std::thread::sleep(std::time::Duration::from_secs(1));
        Ok(())
    })
}

/// Keeps the card busy while `task` compiles, so that its clock does not fall.
fn keeping_warm<T>(gpu: &Gpu, task: impl FnOnce() -> Result<T>) -> Result<T> {
    if gpu.info().device_type == DeviceType::Cpu {
        return task();
    }
    let mut ballast = Array::<f32>::zeros(gpu, [1 << 20])?;
    std::thread::scope(|scope| {
        let (_working, done) = mpsc::channel::<()>();
        // A device that fails here fails the task too.
        scope.spawn(move || -> Result<()> {
            while done.try_recv() == Err(TryRecvError::Empty) {
                (0..32).try_for_each(|_| ballast.update(|x| x + 1.0))?;
                gpu.finish().wait()?;
            }
            Ok(())
        });
        task()
    })
}

impl fmt::Display for Drawn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [shape, arguments] = [&self.shape, &self.arguments]
            .map(|numbers| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join("x"));
        let element = self.operation.variants[self.variant].element;
        f.pad(&format!("{}/{element}/{}/{shape}/{arguments}", self.operation.name, self.view))
    }
}

impl FromStr for Drawn {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let [name, element, view, shape, arguments] = text.split('/').collect::<Vec<_>>()[..] else { return None };
            let numbers = |text: &str| text.split('x').map(|n| n.parse().ok()).collect::<Option<Vec<usize>>>();
            let mut all = [FUNCTIONS, ALGORITHMS].into_iter().chain(VARIATIONS).flatten();
            let operation = all.find(|operation| operation.name == name)?;
            let variant = operation.variants.iter().position(|variant| variant.element == element)?;
            let (view, shape, arguments) =
                (VIEWS.iter().find(|&&one| one == view)?, numbers(shape)?, numbers(arguments)?);
            operation.form.allows(&shape, &arguments).then_some(Self { operation, variant, view, shape, arguments })
        };
        parse().context("a case is written as a sweep prints it, such as sum/f32/offset/300x4001/1x1")
    }
}
