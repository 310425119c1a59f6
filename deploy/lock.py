"""Pin every package of the images, with hashes: `make lock`.

requirements.txt is for both images. requirements-cuda.txt is PyTorch and what it needs for a GPU.
"""

import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent
HEADER = "# Made by `make lock`.\n"
BUILD_TOOLS = ("cython", "setuptools")  # for PyMaxflow
FOR_GPU = re.compile(r"torch==|torchvision==|triton==|nvidia-|cuda-")

uv, python = sys.argv[1], (HERE.parent / ".python-version").read_text().strip()
torch = re.findall(r'ARG TORCH="(.*)"', (HERE / "Dockerfile").read_text())[0].split()
command = [uv, "pip", "compile", HERE.parent / "pyproject.toml", "-"]
command += ["--extra=identify", "--extra=services", "--only-binary=:all:", "--no-binary=pymaxflow"]
command += [f"--python-version={python}", "--python-platform=x86_64-manylinux_2_36"]
command += ["--generate-hashes", "--no-header", "--no-annotate"]
pins = subprocess.check_output(command, input="\n".join([*torch, *BUILD_TOOLS]), text=True)
lines = re.sub(r" \\\n +", " ", pins).splitlines(keepends=True)
for name, wanted in (("requirements.txt", False), ("requirements-cuda.txt", True)):
    chosen = [line for line in lines if bool(FOR_GPU.match(line)) == wanted]
    (HERE / name).write_text(HEADER + "".join(chosen))
