"""Matrix products."""

from functools import partial

from .common import Array, Named, Sized, Timing, Work, check, measure, random
from .forms import fastest

# TF32 is off by about 3e-4, so this shows that it is not in use.
FULL_F32 = 1e-4


def product(a: Array, b: Array, tolerance: float = FULL_F32) -> Timing:
    import torch

    torch.set_float32_matmul_precision("highest")
    result, exact = a @ b, a.double() @ b.double()
    check(result, exact, tolerance)
    error = ((result - exact).norm() / exact.norm()).item()
    return {"seconds": measure(lambda: a @ b), "peer": "cuBLAS", "error": error}


def matmul(m: int, k: int, n: int) -> Timing:
    return product(random(m, k), random(k, n))


def halves(m: int, k: int, n: int) -> Timing:
    return product(random(m, k).half(), random(k, n).half(), 2e-3)


def transposed(m: int, k: int, n: int) -> Timing:
    return product(random(m, k), random(n, k).T)


def batched(batch: int, m: int, k: int, n: int) -> Timing:
    return product(random(batch, m, k), random(batch, k, n))


def matvec(m: int, k: int) -> Timing:
    a, x = random(m, k), random(k)
    column, row, turned = x[:, None], x[None], a.T
    forms: dict[str, Work] = {
        "cuBLAS (vector)": lambda: a @ x,
        "cuBLAS (column)": lambda: (a @ column)[:, 0],
        "cuBLAS (row)": lambda: (row @ turned)[0],
    }
    return fastest(forms, a.double() @ x.double(), FULL_F32)


NAMED: Named = {
    "matmul_4096": partial(matmul, 4096, 4096, 4096),
    "matmul_1024": partial(matmul, 1024, 1024, 1024),
    "matmul_split_8192": partial(matmul, 8192, 8192, 8192),
    "matmul_split_4096": partial(matmul, 4096, 4096, 4096),
    "matmul_f16": partial(halves, 4096, 4096, 4096),
    "matmul_odd": partial(transposed, 4097, 4095, 4099),
    "matmul_batched": partial(batched, 4096, 64, 64, 64),
    "matmul_deep": partial(matmul, 64, 1 << 20, 64),
    "matvec": partial(matvec, 8192, 8192),
}
SIZED: Sized = {
    "matmul:MxKxN": matmul,
    "matmul_split:MxKxN": matmul,
    "matmul_f16:MxKxN": halves,
    "matmul_batched:BxMxKxN": batched,
}
