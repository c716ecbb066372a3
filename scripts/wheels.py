"""The pinned wheels that make up the runtime.

After changing a version, change internal/host/pins.txt too: it names the runtime's folder.
"""

from __future__ import annotations

from typing import NamedTuple

PLATFORMS = [f"manylinux_2_{glibc}_x86_64" for glibc in (12, 17, 18, 25, 27, 28)]
PLATFORMS += ["manylinux2014_x86_64"]  # the old name of 2_17, which pip does not infer

# The Python environment for Atari and Gymnasium. Each requirement has the SHA-256 of its wheel for
# every Python from OLDEST_PYTHON to NEWEST_PYTHON, in that order, or of one wheel that serves all.
# For a new version, run `pip hash` on what this fetches for each Python:
#   pip download --no-deps --python-version=3.N --platform=EACH_OF_PLATFORMS REQUIREMENT
OLDEST_PYTHON, NEWEST_PYTHON = (3, 10), (3, 14)

# These decide what a game does, so a runtime that has other versions of them is made anew.
PYTHON_PACKAGES = {
    "ale-py==0.12.1": [
        "bc20d8b4df7acbefb7dba7a97a3fc12402cad1a2762888ff9038f1fecfa6e419",
        "ba7429074ba6ffc1555f9a41bf00bee5d427b5080253101a8fe00412ca481033",
        "e67231fe655c453cb8223d51b5343ef46c58b8d49a27d6feef07326137323740",
        "a8c0c61bd17b7853fb296909928abbcece795a3bfa45d979b044ce9a0ab452b6",
        "a51ecb3a99d0cd8985566caa6e81b3e02d6c2c90896279e8741a5165d313bc16",
    ],
    "gymnasium==1.4.0": [
        "1cb947c59e7c72d8eabb2c2274c00cd20948e69f8452a9ef4092223be24fdf0e",
    ],
    "opencv-python-headless==5.1.0.95": [
        "7d387d4a64abe0c737440d38b5a90822f9bbcc10c8ce06a35904d6ecf7a2fb30",
    ],
    "pygame-ce==2.5.8": [
        "6de2f738e0a6130f70ae47cf8da8845b2f228014f2c71b37477f10fb1febec5a",
        "33e1b5a78cd6d25c2c8f00c09cdc0ba8000eec81b53dc7d8d7323d8319691d69",
        "bf9c8b4376077efec6ae31443172ae98545f278d0e4426852e81c28ab1f5d7c2",
        "5bb966b610e161a8f6d908b4c62ef3a1f3e922bc7bed73bd70a3e15dc780b90e",
        "0027bd2255cbb39789d9c7ff95a5f040f56d1cfeb09504497447c0ee06169a24",
    ],
    "numpy==2.2.6; python_version < '3.11'": [
        "fc7b73d02efb0e18c000e9ad8b83480dfcd5dfd11065997ed4c6747470ae8915",
    ],
    "numpy==2.4.6; python_version >= '3.11'": [
        "89cd468399cfd2504718f0ba50e410dca55a170b61a02ad92bb18c8a65186e93",
        "90f9849678c75fe7afa2d348ac842c168b0a4d3d61919687216dfc547976d853",
        "a7830bab239b79cda9c08c2da014761cafb48da6150e1da17ac06283f43b6089",
        "a2c306dea656c12c68f51f4cea133cbe78ca7435eb28c735eac1d3ebe73be6e8",
    ],
}

# What those require in turn. A change here leaves an existing runtime, and its additions, alone.
PYTHON_DEPENDENCIES = {
    "cloudpickle==3.1.3": [
        "1654f4f18e416447210a63c5c25a135d65a292156aa5fa519dfa4baf7726dddb",
    ],
    "farama-notifications==0.0.6": [
        "f84839188efa1ce5bb361c2a84881b2dc2c0d0d7fb661ff00421820170930935",
    ],
    "typing-extensions==4.16.0": [
        "481caa481374e813c1b176ada14e97f1f67a4539ce9cfeb3f350d78d6370c2e8",
    ],
}


class Part(NamedTuple):
    """Some of one wheel's files. They keep their paths, so the libraries find each other."""

    name: str
    requirement: str
    megabytes: int
    sha256: str
    keep: tuple[str, ...] = ("nvidia/*.so*",)
    python: str = "3.11"  # selects the wheel; no Python code of it is kept


TORCH = Part(
    "libtorch",
    "torch==2.11.0",
    531,
    "7aa2f9bbc6d4595ba72138026b2074be1233186150e9292865e04b7a63b8c67a",
    ("torch/include/*", "torch/lib/libtorch_cpu.so", "torch/lib/libc10.so", "torch/lib/libgomp*"),
)

CPU = [
    Part(
        "procgen",
        "procgen==0.10.7",
        36,
        "4b594d14e42f0f2166e59a9e294477b906eb99c90c3343b570b7124cbc865f53",
        ("procgen/data/*",),
        "3.10",
    ),
    TORCH,
    # libtorch_cpu.so loads these two, with or without a GPU.
    Part(
        "cudart",
        "nvidia-cuda-runtime==13.0.96",
        3,
        "7f82250d7782aa23b6cfe765ecc7db554bd3c2870c43f3d1821f1d18aebf0548",
    ),
    Part(
        "cupti",
        "nvidia-cuda-cupti==13.0.85",
        11,
        "4eb01c08e859bf924d222250d2e8f8b8ff6d3db4721288cf35d14252a4d933c8",
        ("nvidia/*/libcupti.so.13",),
    ),
]

CUDA = [
    TORCH._replace(
        name="libtorch-cuda",
        keep=("torch/lib/*cuda*", "torch/lib/*nvrtc*", "torch/lib/*nvshmem*"),
    ),
    Part(
        "cublas",
        "nvidia-cublas==13.1.0.3",
        424,
        "ee8722c1f0145ab246bccb9e452153b5e0515fd094c3678df50b2a0888b8b171",
    ),
    Part(
        "cuda-nvrtc",
        "nvidia-cuda-nvrtc==13.0.88",
        91,
        "ad9b6d2ead2435f11cbb6868809d2adeeee302e9bb94bcf0539c7a40d80e8575",
    ),
    Part(
        "cudnn",
        "nvidia-cudnn-cu13==9.19.0.56",
        367,
        "d20e1734305e9d68889a96e3f35094d733ff1f83932ebe462753973e53a572bf",
    ),
    Part(
        "cufft",
        "nvidia-cufft==12.0.0.61",
        215,
        "6c44f692dce8fd5ffd3e3df134b6cdb9c2f72d99cf40b62c32dde45eea9ddad3",
    ),
    Part(
        "cufile",
        "nvidia-cufile==1.15.1.6",
        2,
        "08a3ecefae5a01c7f5117351c64f17c7c62efa5fffdbe24fc7d298da19cd0b44",
    ),
    Part(
        "curand",
        "nvidia-curand==10.4.0.35",
        60,
        "1aee33a5da6e1db083fe2b90082def8915f30f3248d5896bcec36a579d941bfc",
    ),
    Part(
        "cusolver",
        "nvidia-cusolver==12.0.4.66",
        201,
        "0a759da5dea5c0ea10fd307de75cdeb59e7ea4fcb8add0924859b944babf1112",
    ),
    Part(
        "cusparse",
        "nvidia-cusparse==12.6.3.3",
        146,
        "2b3c89c88d01ee0e477cb7f82ef60a11a4bcd57b6b87c33f789350b59759360b",
    ),
    Part(
        "cusparselt",
        "nvidia-cusparselt-cu13==0.8.0",
        170,
        "25e30a8a7323935d4ad0340b95a0b69926eee755767e8e0b1cf8dd85b197d3fd",
    ),
    Part(
        "nccl",
        "nvidia-nccl-cu13==2.28.9",
        197,
        "e4553a30f34195f3fa1da02a6da3d6337d28f2003943aa0a3d247bbc25fefc42",
    ),
    Part(
        "nvjitlink",
        "nvidia-nvjitlink==13.0.88",
        41,
        "13a74f429e23b921c1109976abefacc69835f2f433ebd323d3946e11d804e47b",
    ),
    Part(
        "nvshmem",
        "nvidia-nvshmem-cu13==3.4.5",
        61,
        "290f0a2ee94c9f3687a02502f3b9299a9f9fe826e6d0287ee18482e78d495b80",
    ),
]
