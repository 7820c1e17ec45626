//! Filters a PNG or a JPEG, and writes each result as a PNG of the same depth and channels to the current folder.
//!
//! The argument is the image. With none it makes a test card.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use image::{ColorType, DynamicImage, ImageDecoder, ImageReader, Rgb, RgbImage};
use lanework::Sample;
use lanework::prelude::*;

fn main() -> Result<()> {
    env_logger::init();
    let (name, image) = match std::env::args_os().nth(1).map(PathBuf::from) {
        Some(path) => {
            let image =
                open(&path).with_context(|| format!("cannot read {} as a PNG or JPEG image", path.display()))?;
            (path.file_stem().unwrap_or_default().to_string_lossy().into_owned(), image)
        }
        None => ("card".into(), test_card()),
    };
    let (gpu, color) = (Gpu::open().wait()?, image.color());
    println!("{} x {} of {color:?} on {}", image.width(), image.height(), gpu.info().name);

    let save = |filter: &str, result: DynamicImage| {
        let path = format!("{name}-{filter}.png");
        result.save(&path).with_context(|| format!("cannot write {path}")).map(|()| println!("wrote {path}"))
    };
    if matches!(color, ColorType::L8 | ColorType::Rgb8) {
        filter(&Array::<u8>::from_image(&gpu, &image)?, color, 255.0, save)
    } else {
        filter(&Array::<f32>::from_image(&gpu, &image)?, color, 1.0, save)
    }
}

fn filter<T: Sample>(
    image: &Array<T>,
    color: ColorType,
    white: f32,
    save: impl Fn(&str, DynamicImage) -> Result<()>,
) -> Result<()> {
    let filters = [
        ("blur", Filter::gaussian(3.0)),
        ("sharpen", Filter::convolve([3, 3], &[0.0, -1.0, 0.0, -1.0, 5.0, -1.0, 0.0, -1.0, 0.0])),
        ("median", Filter::median_3x3()),
        ("erode", Filter::erode([5, 5])),
        ("dilate", Filter::dilate([5, 5])),
    ];
    // What a clear pixel hides must not leak into its neighbours, so colours are filtered times their alpha.
    let colours = u32::from(color.channel_count()) - u32::from(color.has_alpha());
    let is_colour = image.coordinate(2)?.less(colours);
    let alpha = |image: &Array<f32>| lanework::Result::Ok(is_colour.select(image.slice(s![.., .., -1..])?, 1.0));
    let weighted = color.has_alpha().then(|| {
        let image = image.cast::<f32>().eval()?;
        (&image * alpha(&image)?).eval()
    });
    let weighted = weighted.transpose()?;
    for (name, filter) in filters {
        let result = match &weighted {
            Some(weighted) => {
                let filtered = filter.run(weighted)?;
                (&filtered / alpha(&filtered)?.maximum(1e-6)).eval()?.to_image(color)
            }
            None => filter.run(image)?.to_image(color),
        };
        save(name, result.wait()?)?;
    }

    save("equalised", equalise(&image.cast::<f32>().eval()?, &is_colour, color, white)?.to_image(color).wait()?)?;

    let shown = weighted.map_or_else(|| image.cast::<f32>(), Expr::from).slice(s![.., .., ..colours as usize])?;
    let grey = (shown.along([2]).sum()? / (colours as f32 * white)).eval()?;
    let (down, along) = (Filter::sobel(0).run(&grey)?, Filter::sobel(1).run(&grey)?);
    let depth = if color.bytes_per_pixel() > color.channel_count() { ColorType::L16 } else { ColorType::L8 };
    save("edges", ((&down * &down + &along * &along).sqrt() * 0.5).eval()?.to_image(depth).wait()?)
}

/// Gives each colour sample the share of all that are darker, so that every level is about as common.
fn equalise(image: &Array<f32>, is_colour: &Expr<bool>, color: ColorType, white: f32) -> Result<Array<f32>> {
    let levels = if color.bytes_per_pixel() > color.channel_count() { 1 << 16 } else { 1 << 8 };
    let level = (image * ((levels - 1) as f32 / white)).round().cast::<u32>().minimum(levels - 1);
    // Alpha, and what a clear pixel hides, are counted in a bin of their own.
    let is_seen = image.slice(s![.., .., -1..])?.greater(0.0) | !color.has_alpha();
    let counts = (is_colour & is_seen).select(&level, levels).bincount(levels as usize + 1)?.slice(s![..-1])?;
    let darker = counts.scan(0).exclusive().sum()?.cast::<f32>();
    let table = ((darker + counts.cast::<f32>() * 0.5) / counts.sum()?.maximum(1).cast::<f32>()).eval()?;
    Ok(is_colour.select(table.take(level, 0)?, image / white).eval()?)
}

/// Goes by the file's contents and not its name, and turns a photo the way that its camera was held.
fn open(path: &Path) -> Result<DynamicImage> {
    let file = std::io::BufReader::new(std::fs::File::open(path)?);
    let mut decoder = ImageReader::new(file).with_guessed_format()?.into_decoder()?;
    let orientation = decoder.orientation()?;
    // A small file can claim any size.
    image::Limits::default().reserve(decoder.total_bytes())?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Coloured squares, with specks for the median to remove.
fn test_card() -> DynamicImage {
    let mut rng = fastrand::Rng::with_seed(1);
    let pixel = |x: u32, y: u32| match (rng.u8(..50), (x / 40 + y / 40) % 2) {
        (0, _) => Rgb([255; 3]),
        (_, 0) => Rgb([(x * 3 / 4) as u8, y as u8, 160]),
        _ => Rgb([20; 3]),
    };
    RgbImage::from_fn(320, 240, pixel).into()
}
