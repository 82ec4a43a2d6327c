"""Builds the library and the command, and puts them in the wheel beside the Python package."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


def cuda_headers() -> list[str]:
    """The make argument for the headers among the build requirements, unless they are absent."""
    folders = (Path(entry, "nvidia", "cu13", "include") for entry in sys.path)
    return [f"CUDA_INCLUDE={folder}" for folder in folders if (folder / "cuda.h").exists()][:1]


class NativeParts(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        jobs = f"-j{os.cpu_count() or 1}"
        subprocess.run(["make", "--silent", jobs, "stage", *cuda_headers()], cwd=root, check=True)

        # They land in the environment's bin and lib, where each finds the other.
        stage = root / os.environ.get("BUILD", "build") / "stage"
        build_data["shared_scripts"][str(stage / "bin" / "gpumemtrace")] = "gpumemtrace"
        for folder in "lib", "include", "share":
            build_data["shared_data"][str(stage / folder)] = folder

        (minor,) = re.findall(r"^OLDEST_GLIBC := 2\.(\d+)$", (root / "Makefile").read_text(), re.M)
        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_{minor}_x86_64"
