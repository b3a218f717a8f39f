"""Running a command with an empty home, cached models and no network, and noting what it tries."""

import os
import re
import shutil
import subprocess

from huggingface_hub.constants import HF_HUB_CACHE

from corpusprep.support import hub
from corpusprep.support.bundle import MINILM

# The product has to set these itself, and must not need to be told that it is offline.
NOT_INHERITED = ("ORT_", "USE_HUB_KERNELS", "HF_", "XDG_", "CI")


def works(prefix):
    found = shutil.which(prefix[0])
    return found and subprocess.run([*prefix, "true"], capture_output=True).returncode == 0


class Isolation:
    def __init__(self, folder):
        self.folder, self.home = folder, folder / "home"
        self.home.mkdir()
        self.traces = works(["strace", "-f", "--seccomp-bpf", "-e", "trace=connect"])
        hub.model_folder(MINILM)

    def options(self, name):
        """For helpers.corpusprep. strace sees the calls of compiled libraries too."""
        prefix = []
        if self.traces:
            calls = "trace=connect,sendto,sendmsg,sendmmsg"
            prefix += [
                "strace",
                "-f",
                "--seccomp-bpf",
                "-qq",
                "-e",
                calls,
                "-o",
                self.folder / name,
            ]
        if works(["unshare", "--map-root-user", "--net"]):
            prefix += ["unshare", "--map-root-user", "--net"]
        environment = {k: v for k, v in os.environ.items() if not k.startswith(NOT_INHERITED)}
        environment |= {"HOME": str(self.home), "HF_HUB_CACHE": HF_HUB_CACHE}
        return {"prefix": prefix, "env": environment}

    def attempts(self, name):
        return re.findall(r".*AF_INET.*", (self.folder / name).read_text(errors="replace"))
