"""Image filters."""

from functools import partial

from .common import Array, Named, Sized, Timing, random, synchronize
from .forms import Form, fastest


def blur(height: int, width: int) -> Timing:
    import cupy
    from cupyx.scipy import ndimage

    pixels = cupy.asarray((random(height, width, 3, low=0.0) * 255.0).byte())
    gaussian = partial(ndimage.gaussian_filter, sigma=(3.0, 3.0, 0.0))
    forms: list[Form] = [("cupyx.scipy.ndimage", lambda: (gaussian(pixels),), synchronize)]
    # It rounds down after each axis, and so is up to two levels too dark.
    return fastest(forms, (gaussian(pixels.astype(cupy.float64)),), 0.02)


def filter_5x5(height: int, width: int) -> Timing:
    """With zeros outside the image, which is the one mode that cuDNN has."""
    import cupy
    import torch
    from cupyx.scipy import ndimage

    image, weights = random(height, width), random(5, 5)
    in_cupy = cupy.asarray(image), cupy.asarray(weights)

    def in_cudnn(image: Array, weights: Array) -> tuple[Array]:
        with torch.backends.cudnn.flags(enabled=True, benchmark=True, allow_tf32=False):
            return (torch.nn.functional.conv2d(image[None, None], weights[None, None], padding=2)[0, 0],)

    forms: list[Form] = [
        ("cuDNN", partial(in_cudnn, image, weights), synchronize),
        ("cupyx.scipy.ndimage", lambda: (ndimage.correlate(*in_cupy, mode="constant"),), synchronize),
    ]
    return fastest(forms, in_cudnn(image.double(), weights.double()), 1e-5)


NAMED: Named = {
    "blur": partial(blur, 2160, 3840),
    "filter_5x5": partial(filter_5x5, 4096, 4096),
}
SIZED: Sized = {"blur:HxW": blur, "filter_5x5:HxW": filter_5x5}
