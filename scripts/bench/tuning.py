"""What a user of PyTorch does to a network for speed."""

from __future__ import annotations

from typing import Any

import torch


def tuned(net: Any, device: str, options: list[str]) -> Any:
    """Return a function that runs `net` channels-last, on bytes of batch x height x width x colour.

    The options are "bf16", for autocast, and "compiled". Its outputs are float32 either way.
    """
    net.to(device, memory_format=torch.channels_last)
    torch.backends.cudnn.benchmark = True
    bf16 = "bf16" in options

    def forward(frames: Any) -> Any:
        pixels = frames.permute(0, 3, 1, 2).to(torch.bfloat16 if bf16 else torch.float32) / 255
        with torch.autocast(device, torch.bfloat16, enabled=bf16):
            return net(pixels).float()

    return torch.compile(forward, dynamic=False) if "compiled" in options else forward
