"""Convolution, pooling, and a network made of them."""

from collections.abc import Callable
from functools import partial

from .common import DEVICE, Array, Named, Sized, Timing, Work, random
from .forms import fastest
from .matmul import FULL_F32

Layer = tuple[Array, Array, int]


def layouts() -> dict[str, Callable[[Array], Array]]:
    """The two layouts that cuDNN takes. It is also told to try all its algorithms, and to keep off TF32."""
    import torch

    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    return {"channels first": lambda x: x, "channels last": lambda x: x.contiguous(memory_format=torch.channels_last)}


def conv2d(images: int, channels: int, side: int, filters: int, width: int) -> Timing:
    import torch

    convolve = partial(torch.nn.functional.conv2d, padding=width // 2)
    x, w = random(images, channels, side, side), random(filters, channels, width, width)
    forms: dict[str, Work] = {f"cuDNN ({name})": partial(convolve, lay(x), lay(w)) for name, lay in layouts().items()}
    return fastest(forms, convolve(x.double(), w.double()), FULL_F32)


def max_pool() -> Timing:
    import torch

    pool = partial(torch.nn.functional.max_pool2d, kernel_size=3, stride=2, padding=1)
    x = random(32, 64, 112, 112)
    return fastest({f"PyTorch ({name})": partial(pool, lay(x)) for name, lay in layouts().items()}, pool(x.cpu()))


def resnet(layers: list[Layer], classifier: Array, bias: Array, fused: bool, x: Array) -> Array:
    """ResNet-18 in the fewest eager calls: its normalizations are folded into its layers, and it has no modules."""
    import torch

    rest = iter(layers)

    def layer(x: Array, rectified: bool = True, shortcut: Array = None) -> Array:
        filters, bias, stride = next(rest)
        options = (bias, (stride, stride), (filters.shape[2] // 2,) * 2, (1, 1), 1)
        if fused and shortcut is not None:
            return torch.cudnn_convolution_add_relu(x, filters, shortcut, 1.0, *options)
        if fused and rectified:
            return torch.cudnn_convolution_relu(x, filters, *options)
        y = torch.conv2d(x, filters, *options)
        y = y if shortcut is None else y.add_(shortcut)
        return y.relu_() if rectified else y

    x = torch.max_pool2d(layer(x), 3, 2, 1)
    for block in range(8):
        shortcut = layer(x, rectified=False) if block in (2, 4, 6) else x
        x = layer(layer(x), shortcut=shortcut)
    return torch.addmm(bias, x.mean((2, 3)), classifier)


def resnet18() -> Timing:
    import torch

    shapes, channels = [(64, 3, 7, 2)], 64
    for filters in [64, 64, 128, 128, 256, 256, 512, 512]:
        stride = filters // channels
        shapes += [(filters, channels, 1, stride)] * (stride - 1)
        shapes += [(filters, channels, 3, stride), (filters, filters, 3, 1)]
        channels = filters
    layers = [(random(f, c, w, w) * (3 / (c * w * w)) ** 0.5, random(f) * 0.1, stride) for f, c, w, stride in shapes]
    classifier, bias, x = random(1000, 512).T, torch.zeros(1000, device=DEVICE), random(1, 3, 224, 224)

    forms: dict[str, Work] = {
        f"PyTorch eager ({name}{', fused' * fused})": partial(
            resnet, [(lay(w), b, stride) for w, b, stride in layers], classifier, bias, fused, lay(x)
        )
        for name, lay in layouts().items()
        for fused in (False, True)
    }
    on_host = [(w.cpu(), b.cpu(), stride) for w, b, stride in layers]
    return fastest(forms, resnet(on_host, classifier.cpu(), bias.cpu(), False, x.cpu()), FULL_F32)


NAMED: Named = {"conv2d": partial(conv2d, 32, 64, 56, 64, 3), "max_pool": max_pool, "resnet18": resnet18}
SIZED: Sized = {"conv2d:IMAGESxCHANNELSxSIDExFILTERSxWIDTH": conv2d}
