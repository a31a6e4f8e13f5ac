"""The fields in which two contents differ."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from .content import QUANTITY_FIELDS
from .kinds import Obj
from .quantity import value_of


class FieldChange(NamedTuple):
    path: str
    before: Any
    after: Any


def changed_fields(before: Obj, after: Obj) -> list[FieldChange]:
    """List items that have names are matched by name, so that a path says which flavor or resource it is about."""
    return list(_compare_fields("", before, after))


def _compare_fields(path: str, before: Obj, after: Obj) -> Iterator[FieldChange]:
    for key in {**after, **before}:
        old, new = before.get(key), after.get(key)
        if old == new or (path.endswith("]") and key == "name"):
            continue
        is_quantity = key in QUANTITY_FIELDS and path.endswith(("]", ".fairSharing"))
        if is_quantity and old is not None and new is not None and value_of(old) == value_of(new):
            continue
        yield from _compare(f"{path}.{key}" if path else key, old, new)


def _compare(path: str, before: Any, after: Any) -> Iterator[FieldChange]:
    if before == after:
        return
    given = [value for value in (before, after) if value is not None]
    if all(isinstance(value, dict) for value in given) and any(given):
        if path.endswith("Selector") and {} in given:
            # An empty selector means "all", which field-by-field changes would not show.
            yield FieldChange(path, before, after)
        else:
            yield from _compare_fields(path, before or {}, after or {})
    elif all(isinstance(value, list) for value in given):
        yield from _compare_lists(path, before, after)
    else:
        yield FieldChange(path, before, after)


def _compare_lists(path: str, before: list[Any] | None, after: list[Any] | None) -> Iterator[FieldChange]:
    if path.endswith(".resourceGroups"):
        old, new = dict(enumerate(before or ())), dict(enumerate(after or ()))
    elif path.endswith((".flavors", ".resources")):
        old, new = ({item["name"]: item for item in items or ()} for items in (before, after))
        if [name for name in old if name in new] != [name for name in new if name in old]:
            yield FieldChange(path, list(old), list(new))
    else:
        yield FieldChange(path, before, after)
        return
    for key in {**new, **old}:
        yield from _compare(f"{path}[{key}]", old.get(key), new.get(key))
