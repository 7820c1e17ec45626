"""Image filters."""

from functools import partial

from .common import Array, Named, Sized, Timing, Work, random
from .forms import fastest


def blur(height: int, width: int) -> Timing:
    import cupy
    import torch
    from cupyx.scipy import ndimage

    pixels = cupy.asarray((random(height, width, 3, low=0.0) * 255.0).byte())
    gaussian = partial(ndimage.gaussian_filter, sigma=(3.0, 3.0, 0.0))
    exact = torch.from_dlpack(gaussian(pixels.astype(cupy.float64)))
    # It rounds down after each axis, and so is up to two levels too dark.
    return fastest({"cupyx.scipy.ndimage": partial(gaussian, pixels)}, exact, 0.02)


def filter_5x5(height: int, width: int) -> Timing:
    """With zeros outside the image, which is the one mode that cuDNN has."""
    import cupy
    import torch
    from cupyx.scipy import ndimage

    image, weights = random(height, width), random(5, 5)
    in_cupy = cupy.asarray(image), cupy.asarray(weights)

    def in_cudnn(image: Array, weights: Array) -> Array:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
            return torch.nn.functional.conv2d(image[None, None], weights[None, None], padding=2)[0, 0]

    forms: dict[str, Work] = {
        "cuDNN": partial(in_cudnn, image, weights),
        "cupyx.scipy.ndimage": partial(ndimage.correlate, *in_cupy, mode="constant"),
    }
    return fastest(forms, in_cudnn(image.double(), weights.double()), 1e-5)


NAMED: Named = {
    "blur": partial(blur, 2160, 3840),
    "filter_5x5": partial(filter_5x5, 4096, 4096),
}
SIZED: Sized = {"blur:HxW": blur, "filter_5x5:HxW": filter_5x5}
