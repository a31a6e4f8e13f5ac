"""Values for ${NAME}. They go into what was parsed, so no value can alter a file's structure or its line numbers."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..._k8s.kinds import KUEUE_GROUP, LAST_APPLIED
from ..._k8s.quantity import QuantityError, value_of
from ..._k8s.wording import listing, option_text
from .problems import AMBIGUOUS, KeyPath, quoted, shortened
from .scalars import MOST_LEVELS, text_of
from .shapes import Reading

# pylint: disable-next=unsupported-binary-operation
Value = str | int | float | bool
Values = Mapping[str, Value]

VARIABLE_NAME = "[A-Za-z_][A-Za-z0-9_]*"
GIVE_VALUES = f"Give the values in {option_text('variables')}."
OR_ESCAPE = "To keep a ${NAME} as text, write $${NAME}."

_REFERENCE = re.compile(rf"(\$?)\$\{{({VARIABLE_NAME})\}}")
_SCRIPTS = frozenset(("command", "args", "env", "entrypoint", "rayStartParams", "runtimeEnvYAML", "serveConfigV2"))
_LABELS = frozenset(("labels", "nodeSelector", "matchLabels", "nodeLabels"))
_ALWAYS_TEXT = _SCRIPTS | _LABELS | {"metadata", "values", "value", "name", "image"}
_MOST_NAMES, _MOST_PLACES = 200, 3


class Blank(NamedTuple):
    """A ${NAME} that has no value."""

    name: str
    path: KeyPath


def read_variables(given: Mapping[Any, Any], reading: Reading) -> Values:
    """A name whose value is null has none."""
    values: dict[str, Value] = {}
    for name, value in given.items():
        text = text_of(value)
        if not (isinstance(name, str) and re.fullmatch(VARIABLE_NAME, name)):
            remedy = "Use letters, digits and underscores, without the ${ } around them."
            reading.fault((str(name),), "cannot be the name of a variable", remedy)
        elif text is not None:
            values[name] = value if isinstance(value, (int, float)) else text
        elif value is not None:
            reading.wrong_type((name,), value, "text or a number")
    return values


def is_script(path: KeyPath) -> bool:
    """Whether a ${NAME} there may be meant for a container's shell."""
    is_of_a_step = path[-1:] == ("script",) or path[-2:] == ("script", "source")  # in Tekton, and in Argo
    return (is_of_a_step or not _SCRIPTS.isdisjoint(path)) and _LABELS.isdisjoint(path)  # a label may be called env too


def is_note(path: KeyPath) -> bool:
    """Whether it is for people or for other programs than Kueue."""
    if path[-2:-1] == ("annotations",):
        return not str(path[-1]).startswith(f"{KUEUE_GROUP}/")
    return path == ("description",)


def is_from_a_server(path: KeyPath) -> bool:
    return path[:1] == ("status",) or LAST_APPLIED in path or "managedFields" in path


def without_values(places: list[tuple[str, str]], values: Values | None) -> str:
    """One sentence for all these names, each given with a place."""
    by_name: dict[str, dict[str, None]] = {}
    for name, place in places:
        by_name.setdefault(name, {})[place] = None
    # Only a slip in case is pointed out, since the names of one site are often much alike.
    hints = {given.lower(): f" (the option has {given})" for given in values or ()}
    names = [
        f"${{{shortened(name)}}}{hints.get(name.lower(), '')} at {listing(by_name[name], _MOST_PLACES)}"
        for name in list(by_name)[:_MOST_NAMES]
    ]
    names += [f"and {len(by_name) - _MOST_NAMES:,} more"] * (len(by_name) > _MOST_NAMES)
    return f"No value is given for {'; '.join(names)}."


@dataclass
class Filling:
    """Of one object. With no `values` at all it only looks for blanks, and even $${NAME} stays as it is."""

    values: Values | None
    blanks: list[Blank] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    _written_keys: dict[KeyPath, str] = field(default_factory=dict)

    def as_written(self, path: KeyPath) -> KeyPath:
        """The path in the object of one in its copy."""
        return tuple(self._written_keys.get(path[: depth + 1], key) for depth, key in enumerate(path))

    def filled(self, value: Any, path: KeyPath = ()) -> Any:
        """A copy. A number or a boolean stays one where it is the whole value of a field that may be no text."""
        if isinstance(value, str):
            return self._scalar(value, path) if "${" in value else value
        if len(path) > MOST_LEVELS:  # whoever reads it refuses that
            return value
        if isinstance(value, dict):
            return self._mapping(value, path)
        if isinstance(value, (list, tuple)):
            return [self.filled(item, (*path, index)) for index, item in enumerate(value)]
        return value

    def _mapping(self, mapping: dict[Any, Any], path: KeyPath) -> dict[Any, Any]:
        filled = {}
        for written, item in mapping.items():
            key = written
            if isinstance(written, str) and "${" in written:
                key = self._text(written, (*path, written))
                self._written_keys |= {(*path, key): written}
            if key in filled:
                cause = f"has the key {quoted(str(key))} twice once the variables are filled in"
                self.reading.fault(path, cause, "Keep one, or give the variables other values.", AMBIGUOUS)
            filled[key] = self.filled(item, (*path, key))
        return filled

    def _scalar(self, text: str, path: KeyPath) -> Value:
        whole = _REFERENCE.fullmatch(text)
        if whole and not whole[1] and self.values and whole[2] in self.values and _ALWAYS_TEXT.isdisjoint(path[-3:]):
            return self.values[whole[2]]
        return self._text(text, path)

    def _text(self, text: str, path: KeyPath) -> str:
        values, fractions = self.values or {}, []

        def replacement(reference: re.Match[str]) -> str:
            escape, name = reference.groups()
            if escape:
                return reference[0] if self.values is None else reference[0][1:]
            if name not in values:
                self.blanks.append(Blank(name, path))
                return reference[0]
            fractions.extend([name] * isinstance(values[name], float))
            return text_of(values[name]) or ""

        filled = _REFERENCE.sub(replacement, text)
        # 1.10 and 1.1 are the same amount, but not the same label or tag.
        if fractions and not is_script(path) and not (_ALWAYS_TEXT.isdisjoint(path[-3:]) and _is_amount(filled)):
            name = fractions[0]
            cause = f"takes {name}, which arrived as the number {values[name]}, so its exact text is lost"
            self.reading.fault(path, cause, f"Put the value of {name} in quotes.", AMBIGUOUS)
        return filled


def _is_amount(text: str) -> bool:
    try:
        value_of(text)
    except QuantityError:
        return False
    return True
