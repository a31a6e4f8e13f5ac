"""The shapes of single values. Ansible may hand over any of them as text, and YAML any text as a number."""

# Exact types matter here: an Unquoted is a str, and a bool is an int.
# pylint: disable=unidiomatic-typecheck

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime, timezone
from functools import lru_cache
from typing import Any

from ..._k8s import names
from ..._k8s.kinds import Obj
from ..._k8s.quantity import QuantityError, is_bytes, value_of
from ..._k8s.wording import nearest
from .problems import AMBIGUOUS, NEVER_TEMPLATED, UNREADABLE, KeyPath, Problem, quoted
from .shapes import Field, ListOf, MapOf, Reading, Record, Shape

MOST_LEVELS = 100  # of nesting, in any input
BOOLEANS = {
    spelling: value
    for value, words in ((True, ("true", "yes", "on")), (False, ("false", "no", "off")))
    for word in words
    for spelling in (word, word.title(), word.upper())
}
# Kueue itself rewrites 1.2Gi as 1288490188800m, so only a tiny number of bytes shows a slip.
_FEWEST_PLAUSIBLE_BYTES = 100_000

_PLACEHOLDER = re.compile(r"\$\{|\$\(|\$[A-Z_]|\{\{|^<[^<>]*>$")
_LEADING_ZERO = re.compile(r"[-+]?0[0-9]+")
_WHOLE_NUMBER = re.compile(r"([-+]?[0-9]{1,40})(?:\.0*)?")
_PERCENTAGE = re.compile(r"[0-9]{1,6}(?:\.[0-9]{1,9})? ?%")
_BYTE_UNIT = re.compile(r"([0-9.]{1,40}) ?([kmgtpe])(i?)(b?)", re.IGNORECASE)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d:\d\d(?=(?:\.\d+)?(?:Z|([-+]\d\d):?(\d\d))?$)")


class Unquoted(str):
    """A number or boolean as it was written. Only the field knows whether 1.10 is a number or a label's text."""

    __slots__ = ()

    def typed(self) -> bool | int | float:
        if self in BOOLEANS:
            return BOOLEANS[self]
        return int(self) if self.lstrip("+-").isdigit() else float(self)


def text_of(value: Any) -> str | None:
    """A scalar as text, or None for anything else."""
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, bool):
        return "true" if value else "false"
    return str(value) if isinstance(value, (int, float, date)) else None


def _refuse(text: str, path: KeyPath, reading: Reading, cause: str, remedy: str) -> None:
    if _PLACEHOLDER.search(text):
        remedy = f"Put the real value in its place. {NEVER_TEMPLATED}"
        reading.fault(path, f"holds the unexpanded placeholder {quoted(text)}", remedy, AMBIGUOUS)
    else:
        reading.fault(path, f"is {quoted(text)}, {cause}", remedy)


def _is_octal(value: Any, path: KeyPath, reading: Reading) -> bool:
    if type(value) is not Unquoted or value[0] not in "0+-" or not _LEADING_ZERO.fullmatch(value):
        return False
    cause = f"is {value}, which some YAML readers take as octal"
    reading.fault(path, cause, "Write it without the leading zero.", AMBIGUOUS)
    return True


@dataclass
class Text(Shape):
    pattern: str = ""
    longest: int | None = None
    what: str = "text"
    syntax: str = ""  # the pattern in words
    numeric: bool = False  # it is often written without quotes, so editors should not object

    def __post_init__(self) -> None:
        self._matches = re.compile(self.pattern or "(?s).*").fullmatch

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        if type(value) is str and reading.observed and value.isascii():
            return value
        text = value if type(value) is str else text_of(value)
        if text is None:
            reading.wrong_type(path, value, self.what)
        elif isinstance(value, float):
            cause = f"arrived as the number {text}, so its exact text is lost (1.10 and 1.1 are the same number)"
            reading.fault(path, cause, "Put it in quotes.", AMBIGUOUS)
        elif not text.isascii() and re.search("[\ud800-\udfff]", text):
            reading.fault(path, "is not valid Unicode", "Save the input as UTF-8.")
        elif reading.observed:
            return text
        elif self.longest is not None and len(text) > self.longest:
            reading.fault(path, f"has {len(text)} characters, and the most is {self.longest}", "Shorten it.")
        elif not self._matches(text):
            _refuse(text, path, reading, f"which is not {self.what}", self.syntax)
        else:
            return text
        return None

    def schema(self) -> Obj:
        schema: Obj = {"type": ["string", "number", "boolean"] if self.numeric else "string"}
        if self.pattern:
            schema["pattern"] = f"^(?:{self.pattern})$"
        if self.longest is not None:
            schema["maxLength"] = self.longest
        return schema


@dataclass
class Choice(Shape):
    words: tuple[str, ...]
    former: Mapping[str, str] = field(default_factory=dict)  # v1beta1's words, and what they became

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        text = text_of(value)
        if text in self.words or (text in self.former and reading.api == "v1beta1"):
            return text
        if text is not None and reading.newer_fields:
            return text
        choices = ", ".join(filter(None, self.words))
        if text is None:
            reading.wrong_type(path, value, f"one of {choices}")
            return None
        by_lower = {word.lower(): word for word in self.words}
        meant = self.former.get(text) or by_lower.get(nearest(text[:100].lower(), by_lower) or "")
        _refuse(text, path, reading, f"but must be one of {choices}", f"Use {meant or 'one of these'}.")
        return None

    def schema(self) -> Obj:
        return {"enum": list(self.words)}


@dataclass
class Integer(Shape):
    least: int = -(2**31)
    most: int = 2**31 - 1
    digits_only: bool = False  # 2.0 will not do, since the value is passed on as it was written

    def read(self, value: Any, path: KeyPath, reading: Reading) -> int | None:
        if type(value) is int and self.least <= value <= self.most:
            return value
        text = text_of(value)
        if text is None:
            reading.wrong_type(path, value, "a whole number")
        elif not (match := _WHOLE_NUMBER.fullmatch(text)) or (self.digits_only and "." in text):
            _refuse(text, path, reading, "which is not a whole number", "Write digits only.")
        elif not self.least <= int(match[1]) <= self.most:
            reading.fault(path, f"is {text}, which is out of range", f"Use a number from {self.least} to {self.most}.")
        elif not _is_octal(value, path, reading):
            return int(match[1])
        return None

    def schema(self) -> Obj:
        return {"type": "integer", "minimum": self.least, "maximum": self.most}


class Boolean(Shape):
    def read(self, value: Any, path: KeyPath, reading: Reading) -> bool | None:
        truth = BOOLEANS.get(text_of(value) or "")
        if truth is None:
            reading.wrong_type(path, value, "true or false")
        return truth


@dataclass
class Quantity(Shape):
    """Read as the text that was written."""

    share: bool = False  # a layout may give a percentage instead

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        text = value if type(value) is str else text_of(value)
        if text is None:
            reading.wrong_type(path, value, "a quantity")
            return None
        if self.share and reading.layout and _PERCENTAGE.fullmatch(text):
            return text
        try:
            value_of(text)
        except QuantityError:
            self._explain(text, path, reading)
            return None
        return None if _is_octal(value, path, reading) else text

    def _explain(self, text: str, path: KeyPath, reading: Reading) -> None:
        if unit := _BYTE_UNIT.fullmatch(text):
            number, letter = unit[1], unit[2].upper()
            binary, decimal = f"{number}{letter}i", number + letter.replace("K", "k")
            if unit[3]:
                reading.fault(path, f"is {quoted(text)}, which Kubernetes does not read", f"Write {binary}.")
            else:
                remedy = f"Write {binary} for powers of 1024, or {decimal} for powers of 1000."
                if letter == "M" and not unit[4]:
                    remedy += f" Thousandths are {number}m."
                reading.fault(path, f"is {quoted(text)}, whose unit Kubernetes does not know", remedy, AMBIGUOUS)
        elif re.fullmatch(r"[0-9.]+,[0-9.,]+\w*", text):
            remedy = "Write a decimal point, and no thousands separator."
            reading.fault(path, f"is {quoted(text)}, whose comma can be read in two ways", remedy, AMBIGUOUS)
        elif self.share and text.endswith("%") and not reading.layout:
            reading.fault(path, "is a percentage, which only a layout takes", "Write a quantity, or use a layout.")
        else:
            _refuse(text, path, reading, "which is not a quantity", "Write a number such as 4, 0.5, 500m or 24Gi.")

    def schema(self) -> Obj:
        pattern = r"\+?([0-9]+(\.[0-9]*)?|\.[0-9]+)([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?"
        if self.share:
            pattern += f"|{_PERCENTAGE.pattern}"
        return {"type": ["string", "number"], "minimum": 0, "pattern": f"^(?:{pattern})$"}


@dataclass
class Amount(Quantity):
    """Of the resource that its key names."""

    tiny: bool = False  # thousandths of a byte pass, as they do in Kubernetes

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        text = super().read(value, path, reading)
        if text and not reading.newer_fields:
            for problem in amount_problems("" if self.tiny else str(path[-1]), text, path):
                reading.fault(*problem)
        return text


def amount_problems(resource: str, text: str, path: KeyPath) -> Iterator[Problem]:
    if text[0] == "-" and value_of(text) < 0:
        yield Problem(path, f"is negative ({text})", "Use 0 or more.")
    elif text[-1] == "m" and is_bytes(resource) and 0 < value_of(text) < _FEWEST_PLAUSIBLE_BYTES:
        remedy = f"Write {text[:-1]}Mi for mebibytes, or {text[:-1]}M for megabytes."
        yield Problem(path, f"is {text}, which means thousandths of a byte", remedy, AMBIGUOUS)


@lru_cache(maxsize=4096)
def _in_utc(text: str) -> str:
    match = _TIMESTAMP.match(text)
    moment = datetime.fromisoformat(f"{match[0]}{match[1] or '+00'}:{match[2] or '00'}" if match else "")
    return moment.astimezone(timezone.utc).isoformat().replace("+00:00", "Z")


class Timestamp(Shape):
    """Read into the one form that the API server writes."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str | None:
        try:
            return _in_utc(text_of(value) or "")
        except (ValueError, OverflowError):
            reading.wrong_type(path, value, "a time such as 2026-01-31T12:00:00Z")
            return None

    def schema(self) -> Obj:
        return {"type": "string", "format": "date-time"}


class Ignored(Shape):
    """Accepted whatever it is, and left out."""

    def read(self, value: Any, path: KeyPath, reading: Reading) -> str:
        return ""


@dataclass
class Anything(Shape):
    """Any data, made plain."""

    known: Mapping[str, Shape] = field(default_factory=dict)  # the shapes of mappings under these keys, at any depth

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Any:
        if isinstance(value, (dict, list, tuple)) and len(path) > MOST_LEVELS:
            cause = f"is nested deeper than the limit of {MOST_LEVELS} levels"
            reading.fault(path[:3], cause, "Check that this is the right input.", UNREADABLE)
            return None
        if isinstance(value, dict):
            return {
                str(key): (self.known.get(key, self) if isinstance(item, dict) else self).read(
                    item, (*path, str(key)), reading
                )
                for key, item in value.items()
                if item is not None
            }
        if isinstance(value, (list, tuple)):
            return [self.read(item, (*path, index), reading) for index, item in enumerate(value)]
        if type(value) is Unquoted:
            # In Kubernetes' objects these hold text: of an environment variable, a toleration or a requirement.
            return str(value) if path[-1:] == ("value",) or path[-2:-1] == ("values",) else value.typed()
        if value is None or type(value) in (int, float, bool) or (type(value) is str and value.isascii()):
            return value
        return TEXT.read(str(value), path, reading)


_LABEL_SYNTAX = "at most 63 letters, digits, dashes, dots and underscores, with a letter or digit at each end"

TEXT = Text()
FILLED = Text(r"[\s\S]+", what="a name", syntax="Give one.")
NAME = Text(*names.DNS_SUBDOMAIN, "a valid name", "Use lower-case letters, digits, dashes and dots.")
SHORT_NAME = Text(*names.DNS_LABEL, "a valid name", "Use lower-case letters, digits and dashes.")
LABEL_KEY = Text(
    *names.QUALIFIED_NAME, "a valid key", f"Use an optional prefix such as example.com/, then {_LABEL_SYNTAX}."
)
OPTIONAL_LABEL_KEY = Text(f"(?:{LABEL_KEY.pattern})?", LABEL_KEY.longest, LABEL_KEY.what, LABEL_KEY.syntax)
RESOURCE_NAME = Text(
    *names.QUALIFIED_NAME, "a valid resource name", "Use a name such as cpu, memory or nvidia.com/gpu."
)
LABEL_VALUE = Text(*names.LABEL_VALUE, "a valid label value", f"Use {_LABEL_SYNTAX}.", numeric=True)
LABELS = MapOf(LABEL_KEY, LABEL_VALUE)
INT32 = Integer()
INT64 = Integer(-(2**63), 2**63 - 1)
COUNT = Integer(0)
BOOLEAN = Boolean()
TIMESTAMP = Timestamp()
IGNORED = Ignored()
ANYTHING = Anything()
TEXTS = MapOf(TEXT, TEXT)
WORDS = ListOf(TEXT)
AMOUNTS = MapOf(TEXT, Amount())


def open_record(*required: str, **shapes: Shape) -> Record:
    """Some fields of a mapping that may have others."""
    return Record({name: Field(shape, required=name in required) for name, shape in shapes.items()}, others=ANYTHING)
