//! Sharing buffers and textures with an application that uses wgpu itself.

use std::sync::Arc;

use bytemuck::Pod;
use wgpu::{BufferUsages, TextureUsages};

use crate::memory::Fault;
use crate::queue::{Command, Region};
use crate::transfer::{Rows, moving, splice};
use crate::{Buffer, Error, Gpu, IntoSlice, IntoSliceMut, Pending, Result, Storage, scope};

impl Gpu {
    /// Runs on an application's own device. It installs no handler there, and never waits while it holds one of wgpu's
    /// locks. [`GpuBuilder::wrap`](crate::GpuBuilder::wrap) does the same with options.
    ///
    /// Calls reach the queue a little after they are made. Call [`flush`](Self::flush) before the application submits
    /// work, or writes, on a buffer that they use.
    ///
    /// The application's own wgpu callbacks may run on Lanework's threads, and must not wait for the GPU. wgpu panics
    /// if a device is destroyed while another thread is in the middle of a transfer, so let transfers end first.
    pub fn wrap(device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        Self::builder().wrap(device, queue)
    }

    /// Whether the device is an application's own, whose frames a call must not hold up.
    pub fn is_guest(&self) -> bool {
        self.queue().is_guest
    }

    /// Uses all of `raw` as a buffer, with no copy. It must be of this device, unmapped, a whole number of elements and
    /// of words long, and made with the usages `STORAGE`, `COPY_SRC` and `COPY_DST`.
    pub fn import<T: Pod>(&self, raw: &wgpu::Buffer) -> Result<Buffer<T>> {
        let refuse = |why: String| Err(Error::Invalid(format!("import: {why}")));
        let missing = (BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST) - raw.usage();
        if !missing.is_empty() {
            return refuse(format!("the buffer lacks the usage {}", names(missing.iter_names())));
        }
        let (bytes, element) = (raw.size(), size_of::<T>() as u64);
        if !bytes.is_multiple_of(4) || !bytes.is_multiple_of(element) {
            return refuse(format!("{bytes} bytes are no whole number of words and of {element}-byte elements"));
        }
        self.capabilities().buffer_bytes::<T>("import", (bytes / element).into())?;
        if cfg!(not(target_family = "wasm"))
            && (raw.get_mapped_range_mut(..0).is_ok() || raw.get_mapped_range(..0).is_ok())
        {
            return refuse("the buffer is mapped; unmap it first".into());
        }
        // The one way to learn whose it is. The commands are never submitted.
        let tried = scope::create(self.device(), || {
            let mut encoder = self.device().create_command_encoder(&Default::default());
            encoder.clear_buffer(raw, 0, None);
            encoder.finish()
        });
        match tried {
            Ok(_) => Ok(Buffer::new(Storage::import(self, raw.clone()))),
            Err(error) => refuse(format!("the buffer is destroyed or on another device: {error}")),
        }
    }

    /// Copies `source`, which holds tightly packed rows of texels, over the first mip level of `texture`, all layers of
    /// it.
    ///
    /// The copy is submitted on return. A texture cannot carry an error as a buffer does, so the future tells whether it
    /// holds right data. There is no need to wait for that before using it.
    pub fn copy_to_texture<'a, T: Pod>(
        &self,
        source: impl IntoSlice<'a, T>,
        texture: &wgpu::Texture,
    ) -> Result<Pending<'static, ()>> {
        let source = source.into_slice()?;
        self.check_same(source.gpu(), "copy_to_texture", "the buffer")?;
        let fault = Arc::<Fault>::default();
        self.copy_texels(source.region(), texture, Some(fault.clone()))?;
        let finished = self.finish();
        Ok(Pending::on(self, async move { finished.await.and_then(|()| fault.get().cloned().map_or(Ok(()), Err)) }))
    }

    /// Copies the first mip level of `texture`, all layers of it, to `target` as tightly packed rows of texels. The
    /// copy is submitted on return.
    pub fn copy_from_texture<'a, T: Pod>(
        &self,
        texture: &wgpu::Texture,
        target: impl IntoSliceMut<'a, T>,
    ) -> Result<()> {
        let mut target = target.into_slice_mut()?;
        self.check_same(target.storage.gpu(), "copy_from_texture", "the buffer")?;
        target.overwrite(|_, packed| self.copy_texels(packed, texture, None))
    }

    /// Copies to the texture if there is a `fault` to stand for it, and from it if not.
    fn copy_texels(&self, packed: Region, texture: &wgpu::Texture, fault: Option<Arc<Fault>>) -> Result<()> {
        let to_texture = fault.is_some();
        let (operation, usage) = if to_texture {
            ("copy_to_texture", TextureUsages::COPY_DST)
        } else {
            ("copy_from_texture", TextureUsages::COPY_SRC)
        };
        let refuse = |why: String| Err(Error::Invalid(format!("{operation}: {why}")));
        let (format, size) = (texture.format(), texture.size());
        let is_plain = format.has_color_aspect() && !format.is_compressed() && texture.sample_count() == 1;
        let Some(texel) = format.block_copy_size(None).filter(|_| is_plain).map(u64::from) else {
            return refuse(format!("the texture must be of uncompressed colour with one sample, and is {format:?}"));
        };
        if !texture.usage().contains(usage) {
            return refuse(format!("the texture lacks the usage {}", names(usage.iter_names())));
        }
        let (width, rows) =
            (u64::from(size.width) * texel, u64::from(size.height) * u64::from(size.depth_or_array_layers));
        if packed.bytes != width * rows {
            return refuse(format!("the buffer has {} bytes, and the texture {rows} rows of {width}", packed.bytes));
        }

        // A texture copy needs its rows 256 bytes apart.
        let pitch = width.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT.into());
        let spaced = if pitch == width && packed.offset.is_multiple_of(texel.max(4)) {
            None
        } else {
            Some(Storage::allocate(self, self.capabilities().buffer_bytes::<u8>(operation, (pitch * rows).into())?)?)
        };
        let rows = spaced.as_ref().map_or(packed.clone(), Storage::words);
        if to_texture && spaced.is_some() {
            let _hidden = self.hidden_copy("spacing a texture's rows");
            splice(self, &packed, &rows, Rows { width, from_pitch: width, to_pitch: pitch })?;
        }
        // In a batch of its own, a texture that proves unusable spoils nothing else.
        self.queue().timeline.seal();
        let copy = Command::Texture { texture: texture.clone(), rows: rows.clone(), pitch: pitch as u32, fault };
        self.queue().push(moving(2 * rows.bytes), copy)?;
        self.flush();
        if !to_texture && spaced.is_some() {
            let _hidden = self.hidden_copy("packing a texture's rows");
            splice(self, &rows, &packed, Rows { width, from_pitch: pitch, to_pitch: width })?;
            self.flush();
        }
        Ok(())
    }
}

fn names<T>(flags: impl Iterator<Item = (&'static str, T)>) -> String {
    flags.map(|(name, _)| name).collect::<Vec<_>>().join(" and ")
}

impl<T: Pod> Buffer<T> {
    /// The wgpu buffer underneath, after submitting all calls made so far. It is an error if the contents are known to
    /// be spoiled.
    ///
    /// The elements are at its start, and it may be longer than they are. It can be bound as storage or vertices, and
    /// copied. Its memory is never reused, so the handle stays good after this buffer is dropped.
    pub fn export(&self) -> Result<wgpu::Buffer> {
        self.gpu().flush();
        self.gpu().queue().timeline.check()?;
        self.storage.memory.check()?;
        Ok(self.storage.memory.block.share())
    }
}
