"""Saving a file that only its owner may read."""

from __future__ import annotations

import os
import stat
import tempfile
from contextlib import suppress

from .._k8s.errors import BadInput

_MODE = 0o600


def check_destination(path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInput(f"{path} is not a regular file", "Give the path of a file.")
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise BadInput(f"The folder of {path} does not exist", "Create it first.")


def save(path: str, content: bytes, check_mode: bool) -> bool:
    """Whether anything changed. A reader sees the old file or the new one, never a part."""
    path = os.path.realpath(path)
    with suppress(OSError), open(path, "rb") as old:
        found = os.fstat(old.fileno())
        if stat.S_IMODE(found.st_mode) == _MODE and found.st_size == len(content) and old.read() == content:
            return False
    if check_mode:
        return True
    temporary = None
    try:
        descriptor, temporary = tempfile.mkstemp(dir=os.path.dirname(path), prefix=".snapshot-")
        with open(descriptor, "wb") as new:
            new.write(content)
            new.flush()
            os.fsync(descriptor)
        os.replace(temporary, path)
    except OSError as error:
        if temporary:
            os.unlink(temporary)
        raise BadInput(f"Cannot write {path}: {error.strerror}", "Check the folder's rights and free space.") from None
    return True
