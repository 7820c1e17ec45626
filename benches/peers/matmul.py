"""Matrix products."""

from functools import partial

from .common import Named, Sized, Timing, check, measure, random


def matmul(m: int, k: int, n: int) -> Timing:
    import torch

    torch.set_float32_matmul_precision("highest")
    a, b = random(m, k), random(k, n)
    # TF32 is off by about 3e-4, so this also shows that it is not in use.
    check(a @ b, a.double() @ b.double(), 1e-4)
    return {"seconds": measure(lambda: a @ b), "peer": "cuBLAS"}


NAMED: Named = {
    "matmul_4096": partial(matmul, 4096, 4096, 4096),
    "matmul_1024": partial(matmul, 1024, 1024, 1024),
}
SIZED: Sized = {"matmul:MxKxN": matmul}
