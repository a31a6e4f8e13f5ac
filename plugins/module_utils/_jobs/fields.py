"""Reading a job's manifest, so that whatever is wrong with it is reported with its path."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .._k8s.kinds import Obj
from .._k8s.quantity import QuantityError, value_of
from .._k8s.wording import nearest

LARGEST_INTEGER = 2**31 - 1
_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")


class MalformedJobError(ValueError):
    def __init__(self, path: str, problem: str, remedy: str) -> None:
        super().__init__(f"{path} {problem}")
        self.remedy = remedy


@dataclass(frozen=True)
class Field:
    """A value and its path. An absent value is None, and reads as empty."""

    value: Any
    path: str = ""

    def __getitem__(self, key: str) -> Field:
        return Field(self.mapping().get(key), f"{self.path}.{key}" if self.path else key)

    @property
    def present(self) -> bool:
        return self.value is not None

    def required(self) -> Field:
        if self.value in (None, "", [], {}):
            raise MalformedJobError(self.path, "is missing", f"Set {self.path}.")
        return self

    def mapping(self) -> Obj:
        if self.present and not (isinstance(self.value, dict) and all(isinstance(key, str) for key in self.value)):
            raise self.wrong("a mapping with text for keys")
        return self.value or {}

    def entries(self) -> list[Field]:
        if self.present and not isinstance(self.value, list):
            raise self.wrong("a list")
        return [Field(entry, f"{self.path}[{index}]") for index, entry in enumerate(self.value or ())]

    def text(self) -> str:
        """An unquoted true or whole number can mean only one text, so it is taken for that."""
        if isinstance(self.value, int):
            return str(self.value).lower()
        if self.present and not isinstance(self.value, str):
            raise self.wrong("text")
        return str(self.value or "")

    def texts(self) -> dict[str, str]:
        return {key: self[key].text() for key in self.mapping()}

    def one_of(self, *choices: str) -> str:
        if self.text() not in choices:
            raise self.wrong(f"one of {', '.join(filter(None, choices))}")
        return self.text()

    def flag(self, default: bool = False) -> bool:
        return self.one_of("true", "false") == "true" if self.present else default

    def integer(self, default: int, least: int = 0) -> int:
        """Digits in quotes count too: that is how older versions of Ansible hand over a templated number."""
        if not self.present:
            return default
        if not _INTEGER.fullmatch(str(self.value)) or not least <= int(self.value) <= LARGEST_INTEGER:
            raise self.wrong(f"a whole number from {least} to {LARGEST_INTEGER}")
        return int(self.value)

    def quantities(self) -> dict[str, str]:
        return {resource: self[resource].quantity() for resource in self.mapping()}

    def quantity(self) -> str:
        try:
            if value_of(str(self.value)) >= 0:
                return str(self.value)
        except QuantityError:
            raise self.wrong("a quantity such as 2, 500m or 24Gi") from None
        raise self.wrong("a quantity of 0 or more")

    def only(self, *keys: str) -> Field:
        for key in sorted(self.mapping().keys() - set(keys)):
            raise MalformedJobError(self[key].path, "is not a field", f"Use {nearest(key, keys) or ' or '.join(keys)}.")
        return self

    def wrong(self, expected: str) -> MalformedJobError:
        found = {dict: "a mapping", list: "a list", type(None): "empty"}.get(type(self.value)) or f"{self.value!r:.60}"
        return MalformedJobError(self.path, f"is {found}, but must be {expected}", f"Make {self.path} {expected}.")
