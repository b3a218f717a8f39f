"""Choosing where a model runs."""

import ctypes
import os
import re
import shutil
import subprocess
from functools import cache

from corpusprep.support.errors import InputError, first_line, say

TORCH_ADVICE = (
    "Install the build of torch that https://pytorch.org/get-started/locally/ gives for your "
    "driver. For a driver before CUDA 13, or a card older than the T4, that is the CUDA 12.6 one: "
    "pip install --force-reinstall torch --index-url https://download.pytorch.org/whl/cu126"
)


def check_device_name(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise InputError(f"Unknown device {name!r}. Valid: auto, cpu, mps, cuda, cuda:N.")
    return name


def choose_device(name: str = "auto") -> str:
    """Resolve `auto` to CUDA if that works, else to the CPU. Refuse a named device that fails."""
    if check_device_name(name) == "auto":
        return _best_device()
    if name == "cpu":
        return name

    import torch

    found = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    found += ["cuda"] if found else []
    found += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name not in found:
        advice = f" {TORCH_ADVICE}" if "cuda" not in found and list_cards() else ""
        raise InputError(
            f"This machine has no device {name!r}. It has: {', '.join(found)}.{advice}"
        )
    if name != "mps" and (problem := _start_cuda(name)):
        raise InputError(f"torch cannot run on {name} ({problem}). {TORCH_ADVICE}")
    return name


@cache
def _best_device() -> str:
    if not has_gpu_driver():  # importing torch to ask it would take seconds
        return "cpu"
    problem = _start_cuda("cuda")
    if problem is None:
        return "cuda"
    if list_cards():
        say(f"Using the CPU, since torch cannot run on this GPU ({problem}). {TORCH_ADVICE}")
    return "cpu"


def has_gpu_driver() -> bool:
    """NVIDIA's, or AMD's, whose cards torch calls cuda too."""
    if shutil.which("nvidia-smi") or os.path.exists("/dev/kfd"):
        return True
    try:
        ctypes.CDLL("libcuda.so.1")  # a container may have it without nvidia-smi
    except OSError:
        return False
    return True


def _start_cuda(device: str) -> str | None:
    """Try one operation, and return what went wrong. A card can be listed and have no kernels."""
    import torch

    try:
        square = torch.ones((2, 2), device=device)
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:  # a build without CUDA asserts
        return first_line(error)
    # cuDNN's attention makes a new plan for each shape of batch, and ours nearly all differ.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return None


def has_bfloat16(device: str) -> bool:
    """In hardware. Emulated, it is slower than float32."""
    import torch

    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    if not device.startswith("cuda"):
        return False
    with torch.cuda.device(device):
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))


def list_cards() -> list[str]:
    """The NVIDIA cards that this process may use, whether or not torch can."""
    if not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=uuid", "--format=csv,noheader"]
    listed = subprocess.run(query, capture_output=True, text=True, check=False)
    if listed.returncode != 0:
        return []
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        visible = os.environ["CUDA_VISIBLE_DEVICES"].split(",")
        return [card for card in visible if card not in ("", "-1")]
    return listed.stdout.split()


def core_count() -> int:
    """The cores that this process may use. Snakemake passes a job's share as OMP_NUM_THREADS."""
    from joblib import cpu_count  # it knows of affinity, and of a container's quota

    allowed = int(cpu_count())
    share = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()  # "4,2" nests two
    return min(allowed, int(share)) if share.isdecimal() and int(share) else allowed
