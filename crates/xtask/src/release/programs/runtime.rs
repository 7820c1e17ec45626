use compute_core::{Error, Gpu, Kernel};

fn main() -> Result<(), Error> {
    let gpu = Gpu::open().wait()?;
    let x = gpu.upload(&[1.0f32, 2.0, 3.0])?;
    let mut y = gpu.upload(&[10.0f32, 20.0, 30.0])?;
    let saxpy = Kernel::new(&gpu, include_str!("saxpy.wgsl"))?;
    saxpy.args().input("x", &x).output("y", &mut y).value("alpha", 2.0f32).launch(x.len())?;
    assert_eq!(y.read().wait()?, [12.0, 24.0, 36.0]);
    Ok(())
}
