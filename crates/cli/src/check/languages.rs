//! naga's three native back ends.

use anyhow::{Result, anyhow};
use naga::Module;
use naga::back::{hlsl, msl, spv};
use naga::valid::ModuleInfo;
use rspirv::binary::Disassemble;

/// naga recurses along a chain of operators.
const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    /// SPIR-V 1.3 for Vulkan, disassembled
    Spirv,
    /// The Metal Shading Language 3.1
    Msl,
    /// HLSL for DirectX 12, shader model 6.6
    Hlsl,
}

impl Language {
    /// The one entry point of `module`.
    pub fn translate(self, (module, info): &(Module, ModuleInfo)) -> Result<String> {
        std::thread::scope(|scope| {
            let thread =
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, || self.write(module, info))?;
            thread.join().unwrap_or_else(|_| Err(anyhow!("naga panicked")))
        })
    }

    fn write(self, module: &Module, info: &ModuleInfo) -> Result<String> {
        match self {
            Self::Spirv => {
                let mut options = spv::Options { lang_version: (1, 3), ..Default::default() };
                // It keeps the source's names.
                options.flags.insert(spv::WriterFlags::DEBUG);
                let words = spv::write_vec(module, info, &options, None)?;
                Ok(rspirv::dr::load_words(words).map_err(|error| anyhow!("{error}"))?.disassemble())
            }
            Self::Msl => {
                let options = msl::Options { lang_version: (3, 1), ..Default::default() };
                let (text, written) = msl::write_string(module, info, &options, &Default::default())?;
                written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
                Ok(text)
            }
            Self::Hlsl => {
                let options = hlsl::Options { shader_model: hlsl::ShaderModel::V6_6, ..Default::default() };
                let mut text = String::new();
                let written = hlsl::Writer::new(&mut text, &options, &Default::default()).write(module, info, None)?;
                written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
                Ok(text)
            }
        }
    }
}
