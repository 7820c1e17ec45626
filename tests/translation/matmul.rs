//! The kernels of matmul and convolution.

use std::collections::BTreeSet;

use lanework::prelude::*;
use lanework::wgpu::{CooperativeMatrixProperties, CooperativeScalarType, Features};
use lanework::{Error, Factor, Precision, Tile, f16, s};
use naga::back::{msl, spv};
use naga::valid::{Capabilities, ValidationFlags, Validator};

use super::assert_reached;
use super::devices::{DEVICES, Device};
use super::languages::translate;
use crate::harness::platform::run;

type Sources = Result<Vec<String>, Error>;
type Build = Box<dyn Fn(&Gpu) -> Sources>;

/// Row-major or transposed, and in whole loads or not.
const LAYS: [[bool; 2]; 4] = [[false, false], [true, false], [false, true], [true, true]];

fn matrix<T: Factor>(
    gpu: &Gpu,
    [rows, columns]: [usize; 2],
    [is_transposed, is_ragged]: [bool; 2],
) -> Result<Array<T>, Error> {
    let [rows, columns] = if is_transposed { [columns, rows] } else { [rows, columns] };
    let stored =
        Array::zeros(gpu, [rows, columns.next_multiple_of(8) + usize::from(is_ragged)])?.slice(s![.., ..columns])?;
    if is_transposed { stored.transpose() } else { Ok(stored) }
}

fn product<T: Factor>([m, k, n]: [usize; 3], lay: [bool; 2], tile: Option<Tile>) -> (String, Build) {
    let build = move |gpu: &Gpu| {
        let (a, b) = (matrix::<T>(gpu, [m, k], lay)?, matrix(gpu, [k, n], lay)?);
        tile.into_iter().fold(a.matmul_with(&b), |product, tile| product.tile(tile)).wgsl(|sums| sums.cast::<T>())
    };
    (format!("matmul of {} {m}x{k}x{n}, laid {lay:?}, {tile:?}", std::any::type_name::<T>()), Box::new(build))
}

pub fn layer<T: Factor>(gpu: &Gpu, [images, channels, side, filters]: [usize; 4]) -> Sources {
    let (x, w) =
        (Array::<T>::zeros(gpu, [images, channels, side, side])?, Array::zeros(gpu, [filters, channels, 3, 3])?);
    let bias = Array::<T::Sum>::zeros(gpu, [filters, 1, 1])?;
    x.conv2d_with(&w).padding([1, 1]).wgsl(|y| ((y + &bias).cast::<f32>().asinh()).cast::<T>())
}

/// What plans choose for large, thin, deep and batched jobs of each type that every device has.
pub fn variants() -> Vec<(String, Build)> {
    let mut variants = vec![
        product::<f32>([4096, 64, 4096], LAYS[0], None),
        product::<f32>([4096, 64, 4096], LAYS[1], None),
        product::<f32>([4097, 63, 4099], LAYS[3], None),
        product::<f32>([64, 1 << 14, 64], LAYS[0], None),
        product::<f32>([512, 512, 1], LAYS[0], None),
        product::<f32>([1, 512, 512], LAYS[1], None),
        product::<f16>([2048, 64, 2048], LAYS[0], None),
        product::<f16>([100, 64, 101], LAYS[3], None),
        product::<i32>([2048, 64, 2048], LAYS[0], None),
    ];
    let others: [(&str, Build); 3] = [
        ("a convolution", Box::new(|gpu| layer::<f32>(gpu, [8, 4, 56, 128]))),
        ("a convolution with one filter", Box::new(|gpu| layer::<f16>(gpu, [1, 1, 56, 1]))),
        (
            "a batch on two axes",
            Box::new(|gpu| {
                Array::<u32>::zeros(gpu, [2, 1, 8, 8])?.matmul_with(&Array::zeros(gpu, [3, 8, 8])?).wgsl(|sums| sums)
            }),
        ),
    ];
    variants.extend(others.map(|(name, build)| (name.into(), build)));
    variants
}

/// Panics unless naga writes `source` as SPIR-V, and if `for_metal` as MSL. No other back end has matrix units.
fn translate_natively(name: &str, source: &str, for_metal: bool) {
    let module = naga::front::wgsl::parse_str(source).expect(name);
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module).expect(name);
    let options = spv::Options { lang_version: (1, 6), ..Default::default() };
    assert!(!spv::write_vec(&module, &info, &options, None).expect(name).is_empty());
    if for_metal {
        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (text, _) = msl::write_string(&module, &info, &options, &Default::default()).expect(name);
        // naga would pass a vector's address where Metal wants a scalar's.
        assert!(
            text.contains("simdgroup_load") == source.contains("coopLoad") && !source.contains("array<vec4<f16>"),
            "{name}"
        );
    }
}

async fn open_with_units(device: &Device, size: u32) -> Result<Gpu, Error> {
    let (ab_type, cr_type) = (CooperativeScalarType::F16, CooperativeScalarType::F32);
    let shape = CooperativeMatrixProperties {
        m_size: size,
        n_size: size,
        k_size: size,
        ab_type,
        cr_type,
        saturating_accumulation: false,
    };
    device.open_with(Features::EXPERIMENTAL_COOPERATIVE_MATRIX | Features::SHADER_F16, &[shape]).await
}

fn on_units(gpu: &Gpu) -> Sources {
    let mut sources = layer::<f16>(gpu, [1, 8, 28, 64])?;
    sources.extend(layer::<f16>(gpu, [8, 61, 56, 64])?);
    for (lay, [m, n]) in LAYS.into_iter().zip([[4096, 4096], [2048, 2047], [24, 4096], [101, 101]]) {
        sources.extend(product::<f16>([m, 64, n], lay, None).1(gpu)?);
        let (a, b) = (matrix::<f32>(gpu, [m, 64], lay)?, matrix(gpu, [64, n], lay)?);
        sources.extend(a.matmul_with(&b).precision(Precision::Split).wgsl(|sums| sums)?);
    }
    Ok(sources)
}

#[test]
fn every_product_fits_every_device_and_translates() {
    run(async {
        let mut sources = BTreeSet::new();
        // Unlike the default tiles, the last has more invocations than quads to load.
        let tiles = Tile::defaults().chain([Tile { rows: 16, columns: 32, depth: 4, block_rows: 1, block_columns: 4 }]);
        let mut by_tile: Vec<_> =
            tiles.zip(LAYS.into_iter().cycle()).map(|(tile, lay)| product::<f32>([64; 3], lay, Some(tile))).collect();
        for device in &DEVICES {
            let gpu = device.open().await?;
            let has_room = gpu.capabilities().limits.max_compute_workgroup_storage_size >= 32 << 10;
            for (name, build) in variants().into_iter().chain(by_tile.extract_if(.., |_| has_room)) {
                let name = format!("{name} on {}", device.name);
                for source in build(&gpu).unwrap_or_else(|error| panic!("{name}: {error}")) {
                    if sources.insert(source.clone()) {
                        translate(&name, &source);
                    }
                }
            }
        }

        let doubles = product::<f64>([2048, 64, 2048], LAYS[0], None).1(&DEVICES[2].open().await?)?;
        doubles.iter().for_each(|source| translate("f64", source));
        sources.extend(doubles);
        for (device, size) in [(&DEVICES[2], 16), (&DEVICES[3], 16), (&DEVICES[4], 8)] {
            let gpu = open_with_units(device, size).await?;
            // They run nothing, and would fail their trial.
            assert!(gpu.trusted_matrix_units(|_| Ok(true))?.is_some());
            let found = on_units(&gpu)?;
            assert!(found.iter().any(|source| source.contains(&format!("coop_mat{size}x{size}"))), "{}", device.name);
            found.iter().for_each(|source| translate_natively(device.name, source, size == 8));
            sources.extend(found);
        }
        assert_reached(&sources, |path| path.starts_with("matmul/"));
        Ok(())
    });
}

#[test]
fn units_that_get_their_trial_wrong_are_not_used() {
    run(async {
        let gpu = open_with_units(&DEVICES[2], 16).await?;
        assert!(gpu.capabilities().matrix_units.is_some());
        assert!(!on_units(&gpu)?.iter().any(|source| source.contains("coop")));
        // A subgroup of 4 is narrower than a fragment.
        assert_eq!(open_with_units(&DEVICES[1], 8).await?.capabilities().matrix_units, None);
        Ok(())
    });
}

#[test]
fn the_tile_and_the_parts_suit_the_shape() {
    run(async {
        let gpu = DEVICES[2].open().await?;
        let kernels = |sizes| product::<f32>(sizes, LAYS[0], None).1(&gpu);
        assert!(matches!(&kernels([4096, 1024, 4096])?[..], [one] if one.contains("128 x 128 tile")));
        assert!(matches!(&kernels([128, 8, 128])?[..], [one] if !one.contains("128 x 128 tile")));
        assert!(matches!(&kernels([64, 1 << 16, 64])?[..], [_, last] if last.contains("Adds up the parts")));
        assert!(matches!(&kernels([2048, 2048, 1])?[..], [one] if one.contains("team")));
        Ok(())
    });
}
