//! `lanework check`.

mod languages;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use lanework::inspect::{Argument, EntryPoint, Excess, Inspection, Mistake, Role};
use lanework::{Kernel, KernelBuilder};
use serde_json::{Value, json};

use self::languages::Language;

#[derive(clap::Args)]
pub struct Options {
    /// WGSL in UTF-8, with LF or CRLF, with or without a byte-order mark
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Print one JSON object for each file, a line each
    #[arg(long)]
    json: bool,
    /// Also print each kernel as naga translates it. Without --json, all else then goes to the standard error
    #[arg(long, value_name = "LANGUAGE")]
    emit: Option<Language>,
    /// Look at this entry point alone [default: every compute entry point]
    #[arg(long, value_name = "NAME")]
    entry_point: Option<String>,
    /// Set an `override` constant, in the files that declare it. One with no default must be set
    #[arg(long = "constant", value_name = "NAME=VALUE", value_parser = constant)]
    constants: Vec<(String, f64)>,
    /// Also fail a file that needs a feature or a limit beyond WebGPU's defaults
    #[arg(long)]
    portable: bool,
}

fn constant(text: &str) -> Result<(String, f64)> {
    let (name, value) = text.split_once('=').context("it has no `=`")?;
    Ok((name.into(), value.parse().context("the value must be a number; a bool is 0 or 1")?))
}

/// A valid file, with each of its kernels in the language that was asked for.
struct Checked {
    inspection: Inspection,
    translations: Vec<String>,
}

impl Checked {
    fn is_portable(&self) -> bool {
        self.inspection.features.is_empty() && self.inspection.kernels.iter().all(|kernel| kernel.excesses.is_empty())
    }
}

pub fn run(options: &Options) -> Result<()> {
    let (progress, mut out, mut failures) = (crate::progress(options.files.len()), io::stdout(), 0);
    for (file, builder) in options.files.iter().zip(builders(options)) {
        progress.set_message(file.display().to_string());
        let result = builder.and_then(|builder| check(&builder, options));
        failures += usize::from(!result.as_ref().is_ok_and(|checked| checked.is_portable() || !options.portable));
        progress.suspend(|| match &result {
            _ if options.json => writeln!(out, "{}", describe(file, &result)),
            Ok(checked) if options.emit.is_some() => {
                print(&mut io::stderr(), file, checked)?;
                checked.translations.iter().try_for_each(|text| writeln!(out, "{}", text.trim_end()))
            }
            Ok(checked) => print(&mut out, file, checked),
            Err(Mistake { message, place, report, .. }) => {
                let place = place.map_or(String::new(), |[line, column]| format!(":{line}:{column}"));
                let source = report.split_once('\n').map_or(String::new(), |(_, rest)| format!("{rest}\n"));
                write!(io::stderr(), "{}{place}: error: {message}\n{source}", file.display())
            }
        })?;
        progress.inc(1);
    }
    progress.finish_and_clear();
    let or_need = if options.portable { ", or need more than WebGPU's defaults" } else { "" };
    ensure!(failures == 0, "{failures} of {} files have errors{or_need}", options.files.len());
    Ok(())
}

/// Each file with its entry point, and the constants that it declares.
fn builders(options: &Options) -> Vec<Result<KernelBuilder, Mistake>> {
    let read = |file| {
        let builder = options.entry_point.iter().fold(Kernel::from_file(file)?, KernelBuilder::entry_point);
        Ok((if options.constants.is_empty() { Vec::new() } else { builder.constant_names()? }, builder))
    };
    let files: Vec<Result<_, Mistake>> = options.files.iter().map(read).collect();
    // One that surely no file declares goes to all of them, for its error.
    let is_stray = |name| files.iter().all(|file| file.as_ref().is_ok_and(|(names, _)| !names.contains(name)));
    let strays = Vec::from_iter(options.constants.iter().map(|(name, _)| name).filter(|name| is_stray(name)));
    let with_constants = |(names, builder): (Vec<String>, KernelBuilder)| {
        let own = options.constants.iter().filter(|(name, _)| names.contains(name) || strays.contains(&name));
        own.fold(builder, |builder, (name, value)| builder.constant(name, *value))
    };
    files.into_iter().map(|file| file.map(with_constants)).collect()
}

fn check(builder: &KernelBuilder, options: &Options) -> Result<Checked, Mistake> {
    let inspection = builder.inspect()?;
    let wanted =
        options.emit.iter().flat_map(|language| inspection.kernels.iter().map(move |kernel| (language, kernel)));
    let translate = |(language, kernel): (&Language, &EntryPoint)| {
        let failed = |error| format!("cannot translate `{}`: {error:#}", kernel.name);
        language.translate(&kernel.module).map_err(|error| lanework::Error::other(failed(error)))
    };
    Ok(Checked { translations: wanted.map(translate).collect::<Result<_, _>>()?, inspection })
}

fn role(argument: &Argument) -> &'static str {
    match argument.role {
        Role::Input => "input",
        Role::Output => "output",
        Role::Value => "value",
    }
}

fn describe(file: &Path, result: &Result<Checked, Mistake>) -> Value {
    let file = file.display().to_string();
    let checked = match result {
        Ok(checked) => checked,
        Err(Mistake { message, place, report, .. }) => {
            let [line, column] = [0, 1].map(|i| place.map(|place| place[i]));
            let error = json!({"message": message, "line": line, "column": column, "report": report});
            return json!({"file": file, "valid": false, "error": error});
        }
    };
    let argument = |it: &Argument| json!({"name": it.name, "role": role(it), "type": it.wgsl_type, "bytes": it.bytes, "used": it.is_used});
    let excess = |it: &Excess| json!({"limit": it.name, "what": it.what, "needed": it.needed, "default": it.limit});
    let kernel = |(i, it): (usize, &EntryPoint)| {
        json!({
            "name": it.name,
            "workgroup_size": it.workgroup_size,
            "workgroup_memory_bytes": it.workgroup_bytes,
            "arguments": it.arguments.iter().map(argument).collect::<Value>(),
            "limits": it.excesses.iter().map(excess).collect::<Value>(),
            "translation": checked.translations.get(i),
        })
    };
    let Inspection { features, kernels, .. } = &checked.inspection;
    let kernels: Value = kernels.iter().enumerate().map(kernel).collect();
    json!({"file": file, "valid": true, "portable": checked.is_portable(), "features": features, "kernels": kernels})
}

fn print(out: &mut impl Write, file: &Path, checked: &Checked) -> io::Result<()> {
    let Inspection { features, kernels, .. } = &checked.inspection;
    let needs = if checked.is_portable() { "runs on" } else { "needs more than" };
    writeln!(out, "{}: valid, and {needs} WebGPU's defaults", file.display())?;
    features.iter().try_for_each(|feature| writeln!(out, "  needs the feature {feature}"))?;
    if kernels.is_empty() {
        writeln!(out, "  no compute entry point")?;
    }
    for EntryPoint { name, workgroup_size: [x, y, z], workgroup_bytes, arguments, excesses, .. } in kernels {
        writeln!(out, "  kernel `{name}`: workgroups of {x} x {y} x {z}, with {workgroup_bytes} bytes of memory")?;
        for argument @ Argument { name, wgsl_type, is_used, .. } in arguments {
            writeln!(out, "    {:7}{name}: {wgsl_type}{}", role(argument), if *is_used { "" } else { " (unused)" })?;
        }
        for Excess { name, what, needed, limit, .. } in excesses {
            let name = name.map_or(String::new(), |name| format!(" ({name})"));
            writeln!(out, "    needs {needed} {what}, past the default of {limit}{name}")?;
        }
    }
    Ok(())
}
