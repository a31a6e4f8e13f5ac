"""Walking through a job's manifest. The validator's shapes judge its values, and the first fault ends the walk."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from typing import Any

from .._k8s.kinds import Obj
from .._kueue.validation.problems import INVALID, KeyPath, dotted, wrong_type
from .._kueue.validation.scalars import IGNORED, TEXT, Choice, Integer, Quantity
from .._kueue.validation.shapes import Field, ListOf, MapOf, Reading, Record, Shape


class MalformedJobError(ValueError):
    def __init__(self, path: str, cause: str, remedy: str) -> None:
        super().__init__(f"{path} {cause}")
        self.remedy = remedy


class _UntilFirstFault(Reading):
    def fault(self, path: KeyPath, cause: str, remedy: str, code: str = INVALID) -> None:
        raise MalformedJobError(dotted(path), cause, remedy)


_READING = _UntilFirstFault()
_FLAG = Choice(("true", "false"))  # the manifest is passed on as it is, and an API server knows no other spelling


@dataclass(slots=True)
class Cursor:
    """A value and the keys that lead to it. An absent value is None, and reads as empty."""

    value: Any
    keys: KeyPath = ()

    def __getitem__(self, key: str) -> Cursor:
        return Cursor(self.mapping().get(key), (*self.keys, key))

    @property
    def path(self) -> str:
        return dotted(self.keys)

    @property
    def present(self) -> bool:
        return self.value is not None

    def required(self) -> Cursor:
        if self.value in (None, "", [], {}):
            _READING.missing(self.keys)
        return self

    def only(self, *keys: str) -> Cursor:
        if self.mapping().keys() - keys:
            Record(dict.fromkeys(keys, Field(IGNORED))).read(self.value, self.keys, _READING)
        return self

    def mapping(self) -> Obj:
        if self.value is None:
            return {}
        if not (isinstance(self.value, dict) and all(map(isinstance, self.value, repeat(str)))):
            raise self.wrong("a mapping with text for keys")
        return self.value

    def entries(self) -> list[Cursor]:
        if self.present and not isinstance(self.value, list):
            raise self.wrong("a list")
        return [Cursor(entry, (*self.keys, index)) for index, entry in enumerate(self.value or ())]

    def read(self, shape: Shape) -> Any:
        """Of a record, all of the shape's fields and no others, so that pods which are alike are equal."""
        if isinstance(shape, Record):
            if shape.others is None:
                self.only(*shape.fields)
            return {
                name: (self[name].required() if field.required else self[name]).read(field.shape)
                for name, field in shape.fields.items()
            }
        if isinstance(shape, ListOf):
            return [entry.read(shape.item) for entry in self.entries()]
        if isinstance(shape, MapOf):
            return {key: self[key].read(shape.value) for key in self.mapping()}
        return shape.read(self.value if self.present or isinstance(shape, Quantity) else "", self.keys, _READING)

    def read_as_given(self, shape: Record) -> Obj:
        """Only the fields that are there."""
        read: Obj = shape.read(self.mapping(), self.keys, _READING)
        return read

    def text(self) -> str:
        return str(TEXT.read(self.value, self.keys, _READING)) if self.present else ""

    def texts(self) -> dict[str, str]:
        return {key: self[key].text() for key in self.mapping()}

    def flag(self, default: bool = False) -> bool:
        return self.read(_FLAG) == "true" if self.present else default

    def integer(self, default: int, least: int = 0) -> int:
        return int(self.read(Integer(least, digits_only=True))) if self.present else default

    def wrong(self, wanted: str) -> MalformedJobError:
        return MalformedJobError(self.path, *wrong_type(self.value, wanted))


def mappings_in(value: object) -> Iterator[tuple[KeyPath, Obj]]:
    """With their paths, the outermost first. Each once, since YAML's aliases can repeat one without end."""
    seen: set[int] = set()
    left: list[tuple[KeyPath, object]] = [((), value)]
    for path, part in left:
        if isinstance(part, dict | list) and id(part) not in seen:
            seen.add(id(part))
            inner = part.items() if isinstance(part, dict) else enumerate(part)
            left += (((*path, key), each) for key, each in inner if isinstance(each, dict | list))
            if isinstance(part, dict):
                yield path, part
