"""Users' launches and transfers."""

from functools import partial

from .common import DEVICE, LAUNCHES, TINY, Array, Named, Sized, Timing, check, measure, random, repeat

TRANSFER_FLOATS = (128 << 20) // 4
FRAMES = (20, 2160, 3840, 3)
BRIGHTER = 40

SAXPY = """
extern "C" __global__ void saxpy(float alpha, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = alpha * x[i] + y[i];
}
"""


def user_launch() -> Timing:
    import cupy
    import torch

    # Halving is exact, so a fused multiply-add gives the same bits as the host's two operations.
    alpha, block = 0.5, 256
    host_x, host_y = random(TINY).cpu(), random(TINY).cpu()
    x, y = cupy.asarray(host_x.numpy()), cupy.asarray(host_y.numpy())
    saxpy = cupy.RawKernel(SAXPY, "saxpy")
    blocks, threads, arguments = (TINY // block,), (block,), (cupy.float32(alpha), x, y, cupy.int32(TINY))

    def work() -> Array:
        for _ in range(LAUNCHES):
            saxpy(blocks, threads, arguments)
        return y

    check(torch.from_numpy(work().get()), repeat(lambda y: alpha * host_x + y, LAUNCHES, host_y))
    return {"seconds": measure(work, lambda _: cupy.cuda.runtime.deviceSynchronize()), "peer": "CuPy RawKernel"}


def round_trip() -> Timing:
    a, b = random(TINY), random(TINY)
    check((a + b).cpu(), a.cpu() + b.cpu())
    return {"seconds": measure(lambda: (a + b).cpu()), "peer": "PyTorch"}


def upload() -> Timing:
    host = random(TRANSFER_FLOATS).cpu()
    work = partial(host.to, DEVICE, non_blocking=True)
    check(work(), host)
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


def download() -> Timing:
    import torch

    source, host = random(TRANSFER_FLOATS), torch.zeros(TRANSFER_FLOATS)
    work = partial(host.copy_, source)
    check(work(), source)
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


def brighten() -> Timing:
    import torch

    frames = torch.randint(256, FRAMES, dtype=torch.uint8, device=DEVICE).cpu()
    results = torch.zeros_like(frames)

    def work() -> Array:
        for frame, result in zip(frames, results, strict=True):
            # u8 addition wraps, so the clamp comes first.
            result.copy_(frame.to(DEVICE, non_blocking=True, copy=True).clamp_(max=255 - BRIGHTER).add_(BRIGHTER))
        return results

    for frame, result in zip(frames, work(), strict=True):
        check(result, (frame.short() + BRIGHTER).clamp(max=255))
    return {"seconds": measure(work), "peer": "PyTorch, pageable"}


NAMED: Named = {
    "user_launch": user_launch,
    "round_trip": round_trip,
    "upload": upload,
    "download": download,
    "brighten": brighten,
}
SIZED: Sized = {}
