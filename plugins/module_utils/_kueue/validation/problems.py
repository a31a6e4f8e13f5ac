"""What is wrong with an input, and where."""

from __future__ import annotations

from typing import NamedTuple

from ..._k8s.finding import Finding
from ..._k8s.wording import option_text

# pylint: disable-next=unsupported-binary-operation
KeyPath = tuple[str | int, ...]

UNREADABLE = "unreadable-input"
UNKNOWN_FIELD = "unknown-field"
INVALID = "invalid-value"
AMBIGUOUS = "ambiguous-value"
DUPLICATE = "duplicate-object"
UNSUPPORTED = "unsupported-by-cluster"
NO_NODES = "percentage-without-nodes"

NEVER_TEMPLATED = (
    f"Files are never templated, except that {option_text('variables')} fills in a ${{NAME}} of a manifest."
)


class Problem(NamedTuple):
    """A fault in a value. The cause continues a sentence that starts with the path."""

    path: KeyPath
    cause: str
    remedy: str
    code: str = INVALID


class InputError(Exception):
    """A fault that ends the reading of one file."""

    def __init__(self, cause: str, remedy: str, line: int = 0, code: str = UNREADABLE) -> None:
        super().__init__(cause)
        self.cause, self.remedy, self.line, self.code = cause, remedy, line, code

    def finding(self, name: str) -> Finding:
        place = f"{name}:{self.line}" if self.line else name
        return Finding(self.code, "error", name, self.cause, self.remedy, place)


def wrong_type(value: object, wanted: str) -> tuple[str, str]:
    """The cause and the remedy."""
    if isinstance(value, (dict, list, tuple)):
        given = "a mapping" if isinstance(value, dict) else "a list"
    else:
        given = "empty" if value is None else quoted(str(value))
    remedy = f"Write {wanted}."
    if wanted == "a list":
        remedy = "Start each item with a dash, or put the items in [brackets]."
    return f"must be {wanted}, but is {given}", remedy


def dotted(path: KeyPath) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{shortened(key)}" for key in path).lstrip(".")


def shortened(text: str) -> str:
    """Text from an input, cut and escaped so that it cannot flood or steer a terminal."""
    text = text if len(text) <= 100 else f"{text[:97]}..."
    return text if text.isprintable() else ascii(text)[1:-1]


def quoted(text: str) -> str:
    return f'"{shortened(text)}"'
