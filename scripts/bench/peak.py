"""Prints the best rate of float32 matrix products, in GFLOP/s, on the given device and threads."""

import sys
import time

import torch

device, threads = sys.argv[1], int(sys.argv[2])
torch.set_num_threads(threads)
size = 2048 if device == "cpu" else 8192
matrix = torch.rand(size, size, device=device)
# PyTorch multiplies with MKL, which is slow on AMD's processors, so oneDNN gets a turn too.
best = 0.0
for x in [matrix, matrix.to_mkldnn()] if device == "cpu" else [matrix]:
    for _ in range(8):
        start = time.perf_counter()
        product = torch.nn.functional.linear(x, x)
        if device != "cpu":
            torch.cuda.synchronize()
        best = max(best, 2 * size**3 / (time.perf_counter() - start) / 1e9)
print(best)
