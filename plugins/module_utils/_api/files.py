"""Files that a task names. No error quotes a secret that was given in place of a path."""

from __future__ import annotations

import os

from .._k8s.errors import BadInput


def read_text(path: str, what: str) -> str:
    if "\n" in path or path.lstrip().startswith(("-----", "{")):
        raise BadInput(f"{what} must be the path of a file, but looks like its content", "Give the path.")
    try:
        with open(os.path.expanduser(path), encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError as error:
        # A very long name is more likely an encoded key than a path.
        shown = path if len(path) < 200 else "the given path"
        raise BadInput(
            f"Cannot read {what} from {shown}: {error.strerror}", "The file must be on the host that runs the task."
        ) from None
