//! Runs a product on arrays: what takes a device, and so cannot be part of a plan.

use std::sync::Arc;

use compute_core::plan::Program;
use compute_core::{Error, Gpu, Result, Storage};
use smallvec::SmallVec;

use super::job::{Choices, Job};
use super::split::Splitting;
use super::{Epilogue, Precision, trial, tuning, widen};
use crate::access::Bindings;
use crate::element::Type;
use crate::expr::node::Term;
use crate::expr::{Flat, MAX_OPERATIONS};
use crate::view::{Layout, Shape, View, checked_len};

/// A job with its buffers.
pub(crate) struct Call {
    pub job: Job,
    pub precision: Precision,
    pub epilogue: Option<Epilogue>,
    /// The columns that are wanted, if it has been [widened](Self::widened).
    pub(super) kept_columns: Option<u32>,
    operands: [Arc<Storage>; 2],
    /// Of the result, which holds the job's matrices one after the other.
    shape: Shape,
}

/// A call that is compiled.
struct Prepared {
    splitting: Option<Splitting>,
    program: Program,
    /// Of the epilogue, if that is fused.
    bindings: Option<Bindings>,
}

impl Call {
    /// Of two views, each with its layout as [`Job::new`] takes it.
    pub fn new(
        operation: &'static str,
        shape: Shape,
        operands: [(&View, &Layout); 2],
        choices: Choices,
    ) -> Result<Self> {
        let [(a, _), (b, _)] = operands;
        let gpu = a.storage.gpu();
        gpu.check_same(b.storage.gpu(), operation, "the second operand")?;
        // An epilogue may yet make the elements smaller, but not smaller than a byte.
        if checked_len(operation, &shape)? > gpu.capabilities().max_buffer_bytes() {
            a.ty.bytes(gpu.capabilities(), operation, &shape)?;
        }
        let [in_a, in_b] = operands.map(|(view, layout)| (layout, view.storage.bytes()));
        let job = Job { choices, ..Job::new(operation, a.ty, in_a, in_b)? };
        Ok(Self {
            job,
            precision: Precision::Plain,
            epilogue: None,
            kept_columns: None,
            operands: [a.storage.clone(), b.storage.clone()],
            shape,
        })
    }

    fn gpu(&self) -> &Gpu {
        self.operands[0].gpu()
    }

    /// An error unless each array of `term` broadcasts to the result's shape.
    pub fn check_fits(&self, what: &str, term: &Term) -> Result<()> {
        let operation = self.job.operation;
        for layout in Flat::new(operation, [term], MAX_OPERATIONS)?.inputs.iter().filter_map(|input| input.layout()) {
            layout.broadcast_to(operation, &self.shape).map_err(|_| {
                Error::Invalid(format!(
                    "{operation}: {what} has the shape {:?}, which does not broadcast to the result's {:?}",
                    layout.shape, self.shape
                ))
            })?;
        }
        Ok(())
    }

    /// `job` on the matrix units, if that is possible and they can be trusted.
    fn on_units(&self, job: &Job) -> Result<Option<Job>> {
        let (gpu, units) = (self.gpu(), self.gpu().capabilities().matrix_units);
        if units.is_none() || job.is_thin() || job.choices.tile.is_some() {
            return Ok(None);
        }
        let job = Job { units, ..job.clone() };
        let is_usable = tuning::fits_units(&job, gpu.capabilities())
            && gpu.trusted_matrix_units(|units| trial::passes(gpu, units))?.is_some();
        Ok(is_usable.then_some(job))
    }

    fn prepare(&mut self) -> Result<Prepared> {
        let (operation, mut bindings, mut splitting) = (self.job.operation, None, None);
        if let Some(epilogue) = &self.epilogue {
            self.check_fits("an array of the epilogue", &epilogue.root)?;
            epilogue.root.ty().bytes(self.gpu().capabilities(), operation, &self.shape)?;
            // An empty result has nothing to fuse with.
            if self.job.len() > 0 && !tuning::packs_apart(&self.job, epilogue.root.ty()) {
                (self.job.epilogue, bindings) = epilogue.fuse(operation, self.gpu(), &self.shape)?.unzip();
            }
        }
        self.job.output().bytes(self.gpu().capabilities(), operation, &self.shape)?;

        if self.job.ty == Type::F16 {
            self.job = self.on_units(&self.job)?.unwrap_or_else(|| self.job.clone());
        } else if self.precision == Precision::Split
            && let Some((of_planes, split)) = Splitting::new(&self.job, self.gpu().capabilities())
            && let Some(job) = self.on_units(&of_planes)?
        {
            (self.job, splitting) = (job, Some(split));
        }
        Ok(Prepared { splitting, program: self.job.program(self.gpu())?, bindings })
    }

    pub fn run(mut self) -> Result<View> {
        let Prepared { splitting, program, bindings } = self.prepare()?;
        let (operation, ty) = (self.job.operation, self.job.output());
        let mut result = ty.allocate(self.gpu(), operation, &self.shape)?;
        if let Some(splitting) = splitting {
            self.operands = splitting.run(&self.operands)?;
        }
        let extras = bindings.iter().flat_map(|bindings| &bindings.buffers);
        let inputs: SmallVec<[_; 6]> = self.operands.iter().chain(extras).map(|storage| &**storage).collect();
        let arguments = bindings.as_ref().map_or(&[][..], |bindings| &bindings.arguments);
        self.gpu().run(&program, &inputs, &mut [&mut result], arguments)?;

        let result = View::dense(result, ty, &self.shape);
        let result = match &self.epilogue {
            Some(epilogue) if bindings.is_none() => epilogue.apply(operation, result)?,
            _ => result,
        };
        match self.kept_columns {
            Some(columns) => widen::narrowed(operation, result, columns),
            None => Ok(result),
        }
    }

    pub fn wgsl(mut self) -> Result<Vec<String>> {
        let Prepared { splitting, program, .. } = self.prepare()?;
        let mut programs = splitting.map_or(Ok(Vec::new()), |splitting| splitting.programs(self.gpu()))?;
        programs.push(program);
        let mut sources = Vec::new();
        for program in programs {
            for step in program.plan().steps() {
                sources.push(step.shader.wgsl()?);
            }
        }
        sources.dedup();
        Ok(sources)
    }
}
