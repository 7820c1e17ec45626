//! Fourier transforms and convolutions, against rustfft and plain sums in `f64`.

mod convolve;
mod lengths;
mod reference;
mod views;
mod ways;
