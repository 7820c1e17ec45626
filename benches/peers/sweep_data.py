"""A sweep's data, as `benches/src/sweep/data.rs` makes it, and the calls that several of its peers share."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from .common import DEVICE, Array, Work

Peers = dict[str, Callable[[], Work]]

WORD = 0xFFFFFFFF
# PyTorch does little with unsigned words, so those have no peer.
TYPES = {
    **{"f16": "half", "f32": "float", "f64": "double", "i32": "int", "i64": "long", "u8": "uint8"},
    **{"c64": "cfloat", "c128": "cdouble"},
}


class Inputs:
    """A case such as `sum/f32/offset/300x4001/1x1`."""

    def __init__(self, case: str) -> None:
        self.operation, self.element, self.view, shape, arguments = case.split("/")
        self.shape, self.n = ([int(number) for number in text.split("x")] for text in (shape, arguments))

    def hashes(self, salt: int, shape: list[int]) -> Array:
        import torch

        mixed = torch.arange(math.prod(shape), device=DEVICE).add_(salt * 0x9E3779B9).mul_(0x85EBCA6B) & WORD
        mixed = (mixed ^ (mixed >> 15)).mul_(0xC2B2AE35) & WORD
        return (mixed ^ (mixed >> 13)).view(shape)

    def dense(self, salt: int, shape: list[int], element: str = "") -> Array:
        import torch

        def fraction(hashes: Array) -> Array:
            return (hashes >> 8).float() / (1 << 24)

        hashes, dtype = self.hashes(salt, shape), getattr(torch, TYPES[element or self.element])
        if dtype.is_complex:
            return torch.complex(fraction(hashes), fraction((hashes << 16) & WORD)).to(dtype)
        return (fraction(hashes) if dtype.is_floating_point else hashes).to(dtype)

    def viewed(self, salt: int) -> Array:
        *outer, last = self.shape
        if self.view == "transposed":
            return reverse_axes(self.dense(salt, self.shape[::-1]))
        if self.view == "offset":
            return self.dense(salt, [*outer, last + 1])[..., 1:]
        if self.view == "strided":
            return self.dense(salt, [*outer, 2 * last])[..., ::2]
        return self.dense(salt, self.shape)

    def indices(self, shape: list[int], bound: int) -> Array:
        return ((self.hashes(7, shape) >> 1) % bound).int()

    def mask(self) -> Array:
        return self.dense(8, self.shape, "f32") < 0.5

    def factor(self) -> Array:
        return self.dense(1, [*self.shape[:-2], self.shape[-1], self.n[0]])

    def conv2d(self, a: Array, dilation: int) -> Work:
        from torch.nn import functional

        channels, (filters, side, stride, is_depthwise) = self.shape[1], self.n
        groups, filters = (channels, channels) if is_depthwise else (1, filters)
        weights = self.dense(1, [filters, channels // groups, side, side])
        return partial(functional.conv2d, a, weights, None, stride, side // 2 * dilation, dilation, groups)

    def segments(self, a: Array, reduction: str, **options: float) -> Work:
        import torch

        ids = self.indices(self.shape, self.n[1]).sort().values
        bounds = torch.arange(self.n[1] + 1, dtype=torch.int, device=DEVICE)
        reduce: Callable[..., Array] = partial(torch.segment_reduce, a, reduction, unsafe=True, **options)
        return lambda: reduce(offsets=torch.searchsorted(ids, bounds))

    def mapped(self, function: Callable[..., Array], *operands: Array) -> Work:
        """PyTorch would give a transposed input a transposed result."""
        import torch

        if self.view != "transposed":
            return partial(function, *operands)
        like = function(*operands)
        if function in (torch.isnan, torch.isinf, torch.isfinite):
            return lambda: function(*operands).contiguous()
        return lambda: function(*operands, out=torch.empty(self.shape, dtype=like.dtype, device=DEVICE))


def reverse_axes(a: Array) -> Array:
    return a.permute(*reversed(range(a.dim())))


def copied(view: Array) -> Work:
    import torch

    return partial(view.clone, memory_format=torch.contiguous_format)


def in_cupy(function: Callable[..., Array], a: Array, *arguments: Any, **options: Any) -> Work:
    import cupy

    return partial(function, cupy.asarray(a), *arguments, **options)
