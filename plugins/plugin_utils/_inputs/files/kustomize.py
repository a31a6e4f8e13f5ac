"""Building a kustomize overlay with whichever tool is installed."""

from __future__ import annotations

import shutil
import subprocess
from pathlib import Path

from ....module_utils._kueue.validation.problems import InputError
from .locating import check_size, decode

KUSTOMIZATION_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_MOST_SECONDS = 120
_SUBCOMMANDS = {"kustomize": "build", "oc": "kustomize", "kubectl": "kustomize"}


def is_overlay(folder: Path) -> bool:
    return any((folder / name).exists() for name in KUSTOMIZATION_NAMES)


def build(folder: Path, most_bytes: int) -> str:
    tool = next((tool for tool in _SUBCOMMANDS if shutil.which(tool)), None)
    if tool is None:
        raise InputError(
            "This is a kustomize overlay, and none of kustomize, oc and kubectl is on the PATH.",
            "Install one of them where Ansible runs, or build the overlay elsewhere and give its output.",
        )
    command = [tool, _SUBCOMMANDS[tool], str(folder.absolute())]
    remedy = f"Run `{' '.join(command)}` and mend what it reports."
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MOST_SECONDS, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise InputError(f"{tool} did not finish: {error}", remedy) from error
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[-600:]
        raise InputError(f"{tool} cannot build the overlay: {said}", remedy)
    check_size(len(done.stdout), most_bytes)
    return decode(done.stdout)
