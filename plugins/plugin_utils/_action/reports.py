"""Saving reports on the controller, each in the format that its name ends in."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.wording import listing
from .base import ActionError
from .saving import FileChange, carry_out


def save_reports(paths: Iterable[str], data: Obj, renderers: Mapping[str, Callable[[Obj], str]]) -> None:
    """Every name is checked before the first is written. JSON needs no renderer."""
    renderers = {".json": _as_json, **renderers}
    files = [Path(path) for path in paths]
    for file in files:
        if file.suffix.lower() not in renderers:
            raise ActionError(f"reports: {file} does not say its format. The endings are {listing(renderers)}.")
    for file in files:
        text = renderers[file.suffix.lower()](data)
        try:
            carry_out([FileChange(file, None, text)])
        except OSError as error:
            raise ActionError(f"reports: {file} cannot be written: {error.strerror}. Give another path.") from error


def _as_json(data: Obj) -> str:
    return json.dumps(data, indent=1) + "\n"
