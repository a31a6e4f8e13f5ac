"""JSON merge patches: mappings merge, all else is replaced, and None removes a key."""

from __future__ import annotations

from typing import Any

from .kinds import Obj


def merged(one: Obj, other: Obj) -> Obj:
    """Two patches as one."""
    result = dict(one)
    for key, value in other.items():
        both = isinstance(value, dict) and isinstance(one.get(key), dict)
        result[key] = merged(one[key], value) if both else value
    return result


def patched(obj: Any, patch: Obj) -> Obj:
    """A copy that shares what the patch leaves alone. A mapping in which nothing is set is not made."""
    result = dict(obj) if isinstance(obj, dict) else {}
    for key, value in patch.items():
        if value is None:
            result.pop(key, None)
        elif not isinstance(value, dict):
            result[key] = value
        elif (inner := patched(result.get(key), value)) or result.get(key) is not None:
            result[key] = inner
    return result


def patch_between(before: Obj, after: Obj) -> Obj:
    patch: Obj = {}
    for key in {**after, **before}:
        old, new = before.get(key), after.get(key)
        if new != old:
            patch[key] = patch_between(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return patch
