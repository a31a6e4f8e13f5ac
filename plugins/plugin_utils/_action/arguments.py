"""A task's arguments as plain data. Ansible hands over its own subclasses, which differ between its versions."""

from __future__ import annotations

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


def entries_of(values: Iterable[str]) -> list[str]:
    """A survey gives a list as one text, with commas or on several lines."""
    return [entry for value in values for entry in value.replace(",", " ").split()]
