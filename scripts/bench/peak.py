"""Prints the best rates of products in float32 and in bf16, in FLOP/s, on a device and threads.

On a processor these are oneDNN's, since MKL is slow on AMD's. The second is 0 without bf16.
"""

import sys
import time
from functools import partial

import torch
from torch.nn.functional import conv2d, linear


def best_rate(device: str, dtype: torch.dtype) -> float:
    size = 2048 if device == "cpu" else 8192
    matrix = torch.rand(size, size, device=device, dtype=dtype)
    products = []
    if device == "cpu":
        matrix = matrix.to_mkldnn()
        images = torch.rand(32, 256, 34, 34, dtype=dtype).to(memory_format=torch.channels_last)
        kernels = torch.rand(256, 256, 3, 3, dtype=dtype).to(memory_format=torch.channels_last)
        products.append((partial(conv2d, images, kernels), 2 * 32 * 32 * 32 * kernels.numel()))
    products.append((partial(linear, matrix, matrix), 2 * size**3))
    best = 0.0
    for multiply, flop in products * 8:
        start = time.perf_counter()
        multiply()
        if device != "cpu":
            torch.cuda.synchronize()
        best = max(best, flop / (time.perf_counter() - start))
    return best


def has_bf16(device: str) -> bool:
    if device == "cpu":
        return bool(torch.ops.mkldnn._is_mkldnn_bf16_supported())
    return bool(torch.cuda.is_bf16_supported(including_emulation=False))


if __name__ == "__main__":
    device, threads = sys.argv[1], int(sys.argv[2])
    torch.set_num_threads(threads)
    bf16 = best_rate(device, torch.bfloat16) if has_bf16(device) else 0
    print(best_rate(device, torch.float32), bf16)
