"""A task's arguments as plain data. Ansible hands over its own subclasses, which differ between its versions."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Set
from typing import Any


def plain(value: Any) -> Any:
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple, Set)):
        return [plain(item) for item in value]
    if isinstance(value, (int, float)):
        return int(value) if isinstance(value, int) else float(value)
    return str.__str__(str(value))  # a vaulted value or a date


def faults_of(messages: Iterable[str]) -> str:
    """Ansible's own messages, with a remedy for a mapping that `-e name=value` has cut at its first space."""
    faults = "; ".join(messages)
    if found := re.search(r"argument '(\w+)' is of type [^;]*unable to convert to dict", faults):
        example = f'{{"kueue_{found[1]}": {{"KEY": "value"}}}}'
        return f"{faults}. Give a mapping, in a file of variables (-e @FILE) or as JSON: -e '{example}'"
    return faults


def entries_of(values: Iterable[str]) -> list[str]:
    """A survey gives a list as one text, with commas or on several lines."""
    return [entry for value in values for entry in value.replace(",", " ").split()]
