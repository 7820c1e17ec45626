"""Fourier transforms, and convolution by them."""

from functools import partial

from .common import Named, Sized, Timing, Work, check, measure, random
from .forms import fastest


def complex_transform(rows: int, *sizes: int) -> Timing:
    """A batch of `rows` transforms, each over all the axes of `sizes`."""
    import torch

    x = torch.view_as_complex(random(rows, *sizes, 2))
    transform = partial(torch.fft.fftn, dim=tuple(range(1, x.ndim)))
    check(transform(x), transform(x.to(torch.complex128)), 1e-5)
    return {"seconds": measure(lambda: transform(x)), "peer": "cuFFT"}


def real_transform(rows: int, length: int) -> Timing:
    import torch

    x = random(rows, length)
    check(torch.fft.rfft(x), torch.fft.rfft(x.double()), 1e-5)
    return {"seconds": measure(lambda: torch.fft.rfft(x)), "peer": "cuFFT"}


def convolve(length: int, count: int) -> Timing:
    """The faster of CuPy's two forms."""
    import cupy
    import torch
    from cupyx.scipy.signal import fftconvolve, oaconvolve

    signal, taps, full = random(length), random(count), length + count - 1
    size = 1 << full.bit_length()
    reference = torch.fft.irfft(torch.fft.rfft(signal.double(), size) * torch.fft.rfft(taps.double(), size))[:full]
    inputs = cupy.asarray(signal), cupy.asarray(taps)
    forms: dict[str, Work] = {f"cupyx {form.__name__}": partial(form, *inputs) for form in (fftconvolve, oaconvolve)}
    return fastest(forms, reference, 1e-5)


NAMED: Named = {
    "fft_rows": partial(complex_transform, 32768, 1024),
    "fft_real": partial(real_transform, 32768, 1024),
    "fft_long": partial(complex_transform, 1, 1 << 24),
    "fft_2d": partial(complex_transform, 1, 4096, 4096),
    "fft_3d": partial(complex_transform, 1, 256, 256, 256),
    "fft_1000": partial(complex_transform, 32768, 1000),
    "fft_prime": partial(complex_transform, 8192, 1009),
    "fft_convolve": partial(convolve, 1 << 24, 4097),
}
SIZED: Sized = {
    "fft:ROWSxN": complex_transform,
    "rfft:ROWSxN": real_transform,
    "fft2:HxW": partial(complex_transform, 1),
    "fft_convolve:NxTAPS": convolve,
}
