"""A small language for describing values, which both checks them and yields their JSON Schema.

Reading returns plain data under Kubernetes' field names. It goes on after a fault: a bad scalar becomes None and a
bad collection empty, so that rules still see the rest and all faults are reported at once.
"""

from __future__ import annotations

import marshal
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..._k8s.kinds import Obj
from ..._k8s.wording import listing, nearest
from ..releases import DEFAULT_KUEUE, Version, version_text
from .problems import INVALID, UNKNOWN_FIELD, UNSUPPORTED, KeyPath, Problem, quoted, wrong_type

Rule = Callable[[Any, Version], Iterable[Problem]]  # its paths start at the value that it is given
# pylint: disable-next=unsupported-binary-operation
Limit = int | Mapping[Version, int]  # by the Kueue version from which it holds
ALWAYS: Version = (0, 0)

# Where the layout does not use the snake_case of Kueue's name.
_LAYOUT_WORDS = {"nominalQuota": "nominal", "cohortName": "cohort", "parentName": "parent", "resourceGroups": "quota"}

_IF_LENIENT = " A strict client refuses this object. Any other drops the field with a warning, so it has no effect."


def layout_word(name: str) -> str:
    return _LAYOUT_WORDS.get(name) or re.sub(r"(?<=[a-z])[A-Z]", lambda match: f"_{match[0].lower()}", name)


def layout_path(path: KeyPath) -> KeyPath:
    return tuple(layout_word(key) if isinstance(key, str) else key for key in path)


def in_layout_words(text: str) -> str:
    return re.sub(r"`([a-z]\w*)`", lambda match: f"`{layout_word(match[1])}`", text)


@dataclass
class Reading:
    """The circumstances in which a value is read, and the faults found so far."""

    version: Version = DEFAULT_KUEUE
    api: str = "v1beta2"
    layout: bool = False
    observed: bool = False  # it describes a cluster, which may hold what it should not: only types are checked
    newer_fields: Shape | None = None  # set for what a server wrote, whose unknown fields and words are no slips
    memo: dict[object, Any] = field(default_factory=dict)  # see Repeated
    problems: list[Problem] = field(default_factory=list)

    def fault(self, path: KeyPath, cause: str, remedy: str, code: str = INVALID) -> None:
        self.problems.append(Problem(path, cause, remedy, code))

    def wrong_type(self, path: KeyPath, value: Any, wanted: str) -> None:
        self.fault(path, *wrong_type(value, wanted))

    def missing(self, path: KeyPath, about: str = "") -> None:
        self.fault(path, "is missing", f"Add `{path[-1]}`. {about}".rstrip())

    def apply(
        self, rules: Iterable[Rule], value: Any, path: KeyPath, in_layout: Callable[[KeyPath], KeyPath] = layout_path
    ) -> None:
        for rule in () if self.observed else rules:
            for where, cause, remedy, code in rule(value, self.version):
                if self.layout:
                    where, cause, remedy = in_layout(where), in_layout_words(cause), in_layout_words(remedy)
                self.fault((*path, *where), cause, remedy, code)


def count_problems(count: int, limit: Limit, version: Version, path: KeyPath, what: str) -> Iterable[Problem]:
    limits = {ALWAYS: limit} if isinstance(limit, int) else limit
    most = limits[max(since for since in limits if since <= version)]
    if count > most:
        cause = f"has {count} {what}, and Kueue {version_text(version)} takes at most {most}"
        later = [since for since in sorted(limits) if limits[since] >= count]
        if later:
            yield Problem(path, cause, f"Use fewer, or upgrade to Kueue {version_text(later[0])}.", UNSUPPORTED)
        else:
            yield Problem(path, cause, "Use fewer.")


def _size_schema(of: str, least: int, most: Limit | None) -> Obj:
    newest = most[max(most)] if isinstance(most, Mapping) else most
    return {key: size for key, size in ((f"min{of}", least), (f"max{of}", newest)) if size}


class Shape:
    def read(self, value: Any, path: KeyPath, reading: Reading) -> Any:
        """The value as it is to be used. What is wrong with it goes to `reading`."""
        raise NotImplementedError

    def schema(self) -> Obj:
        """The JSON Schema of the value as a layout spells it. Only the shapes that a layout uses have one."""
        raise NotImplementedError


@dataclass
class ListOf(Shape):
    item: Shape
    least: int = 0
    most: Limit | None = None
    unique: bool | str = False  # the items themselves, or this field of theirs

    def read(self, value: Any, path: KeyPath, reading: Reading) -> list[Any]:
        if not isinstance(value, (list, tuple)):
            reading.wrong_type(path, value, "a list")
            return []
        read = self.item.read
        items = [read(item, (*path, index), reading) for index, item in enumerate(value)]
        if len(items) < self.least and not reading.observed:
            reading.fault(path, "is empty", "Give at least one item.")
        if len(items) > 1 and not reading.observed:
            if self.most is not None:
                reading.problems += count_problems(len(items), self.most, reading.version, path, "items")
            if self.unique:
                self._check_unique(items, path, reading)
        return items

    def _check_unique(self, items: list[Any], path: KeyPath, reading: Reading) -> None:
        seen = set()
        for index, item in enumerate(items):
            key = item if self.unique is True else item.get(self.unique)
            if key is not None and key in seen:
                reading.fault((*path, index), f"repeats {quoted(key)}", "List it once.")
            seen.add(key)

    def schema(self) -> Obj:
        schema = {"type": "array", "items": self.item.schema()} | _size_schema("Items", self.least, self.most)
        if self.unique is True:
            schema["uniqueItems"] = True
        return schema


@dataclass
class MapOf(Shape):
    """Its keys are the user's own, such as labels and resource names, and are never respelled."""

    key: Shape
    value: Shape
    least: int = 0
    most: Limit | None = None

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        if not isinstance(value, dict):
            reading.wrong_type(path, value, "a mapping")
            return {}
        if len(value) < self.least:
            reading.fault(path, "is empty", "Give at least one entry.")
        if self.most is not None and not reading.observed:
            reading.problems += count_problems(len(value), self.most, reading.version, path, "entries")
        entries = {}
        for key, item in value.items():
            where = (*path, str(key))
            entries[self.key.read(key, where, reading) or str(key)] = self.value.read(item, where, reading)
        return entries

    def schema(self) -> Obj:
        schema = {"type": "object", "propertyNames": self.key.schema(), "additionalProperties": self.value.schema()}
        return schema | _size_schema("Properties", self.least, self.most)


@dataclass(frozen=True)
class Field:
    shape: Shape
    about: str = ""
    required: bool = False
    tolerated: bool = False  # though it is required of input, a cluster may hold an object without it
    since: Version = ALWAYS
    apis: tuple[str, ...] = ()  # the API versions that have it, if not all

    def is_in(self, api: str) -> bool:
        return not self.apis or api in self.apis


@dataclass
class Record(Shape):
    fields: Mapping[str, Field]
    rules: tuple[Rule, ...] = ()
    mistakes: Mapping[str, str] = field(default_factory=dict)  # wrong names that people use, and the right ones
    others: Shape | None = None  # what unlisted fields are read as; without it they are errors
    keep_empty: bool = False  # Kueue drops an empty list, map or text, so by default that is no value
    _spellings: dict[tuple[bool, str], dict[str, tuple[str, Field]]] = field(default_factory=dict, repr=False)

    def spelled(self, layout: bool, api: str = "v1beta2") -> dict[str, tuple[str, Field]]:
        """The names and fields, by the word that the input uses."""
        if (layout, api) not in self._spellings:
            self._spellings[layout, api] = {
                layout_word(name) if layout else name: (name, known)
                for name, known in self.fields.items()
                if known.is_in(api)
            }
        return self._spellings[layout, api]

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Obj:
        if not isinstance(value, dict):
            reading.wrong_type(path, value, "a mapping")
            return {}
        spelled = self.spelled(reading.layout, reading.api)
        result: Obj = {}
        meant = []
        for key, item in value.items():
            if key not in spelled:
                others = self.others or reading.newer_fields
                if others is None or (not reading.newer_fields and _letters(str(key)) in self._by_letters):
                    meant.append(self._unknown(str(key), path, reading))
                elif item is not None:
                    result[str(key)] = others.read(item, (*path, str(key)), reading)
            elif item is not None:
                name, known = spelled[key]
                if known.since > reading.version and not reading.observed:
                    _too_new((*path, key), known, reading)
                read = known.shape.read(item, (*path, key), reading)
                if read == "" and known.required:
                    reading.fault((*path, key), "is empty", "Give it a value.")
                    read = None
                if read or read is None or known.required or self.keep_empty or not _is_no_value(known.shape, read):
                    result[name] = read
        if meant:
            # A field that was only misspelled must not also be missed, here or by a rule.
            result = {spelled[word][0]: None for word in meant if word in spelled} | result
        for name in self._required:
            if name not in result:
                self._missing(name, path, reading)
        if self.rules:
            reading.apply(self.rules, result, path)
        return result

    @cached_property
    def _required(self) -> list[str]:
        return [name for name, known in self.fields.items() if known.required]

    @cached_property
    def _by_letters(self) -> set[str]:
        """Even where other fields are allowed, one that differs from ours only in case is a slip."""
        return set(map(_letters, self.fields))

    def _missing(self, name: str, path: KeyPath, reading: Reading) -> None:
        known = self.fields[name]
        if known.is_in(reading.api) and not (known.tolerated and reading.observed):
            word, about = (layout_word(name), in_layout_words(known.about)) if reading.layout else (name, known.about)
            reading.missing((*path, word), about)

    def _unknown(self, key: str, path: KeyPath, reading: Reading) -> str | None:
        """Reports the key, and returns the word that it most likely stands for."""
        spelled = self.spelled(reading.layout, reading.api)
        words = {name: word for word, (name, known) in spelled.items()}
        by_letters = {_letters(name): word for name, word in words.items()}
        by_letters |= {_letters(wrong): words[right] for wrong, right in self.mistakes.items() if right in words}
        meant = by_letters.get(_letters(key)) or nearest(key[:100], spelled)
        of_other_api = key in self.fields and not reading.layout
        cause = f"is not a field of {reading.api}" if of_other_api else "is not a known field"
        if of_other_api and _letters(key) not in by_letters:
            meant, remedy = None, f"Remove it, or write the object as {self.fields[key].apis[-1]}."
        elif meant:
            remedy = f"Use `{meant}`." + _IF_LENIENT * of_other_api
        else:
            remedy = f"Remove it, or check its indentation. The fields here are {listing(spelled, 20) or 'none'}."
        reading.fault((*path, key), cause, remedy, UNKNOWN_FIELD)
        return meant

    def schema(self) -> Obj:
        spelled = self.spelled(layout=True)
        schema: Obj = {"type": "object", "additionalProperties": False, "properties": {}}
        for word, (_name, known) in spelled.items():
            since = f" From Kueue {version_text(known.since)}." if known.since != ALWAYS else ""
            schema["properties"][word] = {"description": in_layout_words(known.about) + since, **known.shape.schema()}
            if known.required:
                schema.setdefault("required", []).append(word)
        return schema


def record(rules: tuple[Rule, ...] = (), mistakes: Mapping[str, str] | None = None, **fields: Field | Shape) -> Record:
    """A mapping with these fields and no others. A shape alone is a field that is optional and has no description."""
    described = {name: known if isinstance(known, Field) else Field(known) for name, known in fields.items()}
    return Record(described, rules, mistakes or {})


@dataclass
class Repeated(Shape):
    """A part that thousands of objects have alike, and that is read once."""

    shape: Shape

    def read(self, value: Any, path: KeyPath, reading: Reading) -> Any:
        try:
            key = (id(self), fingerprint(value))
        except RecursionError:
            return self.shape.read(value, path, reading)
        if key not in reading.memo:
            known = len(reading.problems)
            read = self.shape.read(value, path, reading)
            if len(reading.problems) > known:
                return read
            reading.memo[key] = read
        return reading.memo[key]


def fingerprint(value: Any) -> bytes | str:
    try:
        return marshal.dumps(value, 2)  # several times as fast as repr; later formats depend on reference counts
    except ValueError:
        return repr(value)


def _too_new(path: KeyPath, known: Field, reading: Reading) -> None:
    cause = f"does not exist in Kueue {version_text(reading.version)}, which would drop it silently"
    reading.fault(path, cause, f"Remove it, or upgrade to Kueue {version_text(known.since)}.", UNSUPPORTED)


def _is_no_value(shape: Shape, value: Any) -> bool:
    return value == "" or isinstance(shape, (ListOf, MapOf))


def _letters(name: str) -> str:
    return name.replace("_", "").replace("-", "").strip().lower()
