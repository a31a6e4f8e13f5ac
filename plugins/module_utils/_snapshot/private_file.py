"""Saving a file that only its owner may read."""

from __future__ import annotations

import os
import stat
import tempfile
from collections.abc import Callable
from contextlib import suppress

from .._k8s.errors import BadInput

_MODE = 0o600


def check_destination(path: str) -> None:
    if os.path.exists(path) and not os.path.isfile(path):
        raise BadInput(f"{path} is not a regular file", "Give the path of a file.")
    if not os.path.isdir(os.path.dirname(os.path.realpath(path))):
        raise BadInput(f"The folder of {path} does not exist", "Create it first.")


def save(path: str, content: bytes, check_mode: bool, substance: Callable[[bytes], bytes] = bytes) -> bool:
    """Whether its mode or its `substance` changed. A reader sees the old file or the new one, never a part."""
    path, old = os.path.realpath(path), None
    with suppress(OSError), open(path, "rb") as file:
        if stat.S_IMODE(os.fstat(file.fileno()).st_mode) == _MODE:
            old = file.read()
    changed = old is None or substance(old) != substance(content)
    if check_mode or old == content:
        return changed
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
    return changed
