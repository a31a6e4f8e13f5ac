"""YAML into data, with the line of every value.

This builds from the loader's events. What the loader builds by itself has no lines, forgets how a scalar was written,
lets a repeated key win silently, and has no bound on nesting or aliases.
"""

# Exact types are the quickest test of an event, and braces in a message are no format string.
# pylint: disable=unidiomatic-typecheck,raising-format-tuple

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import yaml

from ....module_utils._k8s.yaml_documents import loader_class
from ....module_utils._kueue.validation.problems import AMBIGUOUS, NEVER_TEMPLATED, InputError, KeyPath, quoted
from ....module_utils._kueue.validation.scalars import BOOLEANS, MOST_LEVELS, Unquoted
from ....module_utils._kueue.validation.variables import VARIABLE_NAME

_MOST_ALIASED_VALUES = 1_000_000
_NULLS = frozenset(("", "~", "null", "Null", "NULL"))
_NUMBER = re.compile(r"[-+]?(?:[0-9]{1,40}(?:\.[0-9]{0,40})?|\.[0-9]{1,40})(?:[eE][-+]?[0-9]{1,2})?")
_CORE_TAG = "tag:yaml.org,2002:"
_TEXT_TAGS = ("!", "!unsafe", f"{_CORE_TAG}str", f"{_CORE_TAG}timestamp")
_TYPED_TAGS = tuple(_CORE_TAG + name for name in ("int", "float", "bool", "null"))
_COLLECTION_TAGS = (None, "!", "!unsafe", f"{_CORE_TAG}map", f"{_CORE_TAG}seq")
_MERGE_KEY = "<<"
# Inside brackets or braces, the braces of an unquoted ${NAME} are YAML's own. These stand in for them.
_OPEN, _CLOSE = "\U0010ff7b", "\U0010ff7d"
_UNMASKED = str.maketrans(_OPEN + _CLOSE, "{}")


@dataclass
class Parsed:
    documents: list[Any] = field(default_factory=list)  # None for an empty one
    lines: dict[int, Any] = field(default_factory=dict)  # by the id of a list or mapping: its items' lines

    def line_of(self, path: KeyPath) -> int:
        """The line of the deepest part of the path that exists. The path starts with a document's index."""
        value: Any = self.documents
        line = 1
        for key in path:
            try:
                line, value = self.lines[id(value)][key], value[key]
            except (LookupError, TypeError):
                break
        return line


def parse_yaml(text: str, open_vault: Callable[[str], str]) -> Parsed:
    # Files that were joined keep a byte-order mark at the start of each part.
    text = text.replace("\n\ufeff", "\n")
    try:
        return _build(text, open_vault)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text) from error
    except yaml.reader.ReaderError as error:
        character = chr(error.character) if isinstance(error.character, int) else str(error.character)
        line = text.count("\n", 0, max(text.find(character), 0)) + 1
        cause = f"The file holds the control character {character!r}."
        raise InputError(cause, "Remove it, or check that this is a text file.", line) from error


def _build(text: str, open_vault: Callable[[str], str]) -> Parsed:
    try:
        return _Builder(loader_class()(text).get_event, open_vault).build()
    except yaml.MarkedYAMLError:
        if not _has_content(text):
            return Parsed()
        masked = re.sub(rf"\$\{{({VARIABLE_NAME})\}}", rf"${_OPEN}\1{_CLOSE}", text)
        if masked == text:
            raise
    next_masked = loader_class()(masked).get_event

    def next_event() -> Any:
        event = next_masked()
        if type(event) is yaml.ScalarEvent:
            event.value = event.value.translate(_UNMASKED)
        return event

    return _Builder(next_event, open_vault).build()


def _has_content(text: str) -> bool:
    """A stray tab is an error of syntax even in a file that has only comments."""
    return any(line.partition("#")[0].strip() not in ("", "---", "...") for line in text.splitlines())


def _syntax_error(error: yaml.MarkedYAMLError, text: str) -> InputError:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "nesting depth" in str(error.problem):  # newer versions of libyaml have a limit too, and look ahead
        return too_deep(line)
    lines = text.split("\n")
    written = lines[min(line, len(lines)) - 1]
    cause = f"This is not valid YAML: {error.problem}"
    if error.context and error.context_mark:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    remedy = "Check the indentation, quotes and brackets on this line and the one before it."
    if "\t" in written:
        remedy = "Indent with spaces: YAML allows no tabs there."
    elif "\xa0" in "".join(lines[max(line - 2, 0) : line]):
        remedy = "Replace the non-breaking spaces, which come from pasting, by plain ones."
    elif written.startswith("```"):
        remedy = "Remove the Markdown fence."
    elif any(each.lstrip().startswith("//") for each in lines[max(line - 3, 0) : line]):
        remedy = "Remove the comment: JSON has none, and YAML's start with #."
    elif re.search(rf"\{{\{{|\$\{{(?!{VARIABLE_NAME}\}})", written):
        remedy = f"Fill in the placeholder on this line first. {NEVER_TEMPLATED}"
    elif written.startswith(("<<<<<<<", "=======", ">>>>>>>")):
        remedy = "Resolve the merge conflict."
    return InputError(f"{cause}.", remedy, line)


class _Builder:
    def __init__(self, next_event: Callable[[], Any], open_vault: Callable[[str], str]) -> None:
        self.next_event = next_event
        self.open_vault = open_vault
        self.parsed = Parsed()
        self.anchors: dict[str, tuple[Any, int, int]] = {}  # value, size with aliases expanded, height
        self.size = self.aliased = self.deepest = 0

    def build(self) -> Parsed:
        lines = self.parsed.lines[id(self.parsed.documents)] = []
        while (event := self.next_event()) is not None:
            if isinstance(event, yaml.NodeEvent):
                lines.append(_line(event))
                self.parsed.documents.append(self.value(event, 1))
                self.anchors.clear()
        return self.parsed

    def value(self, event: Any, level: int) -> Any:
        if type(event) is yaml.AliasEvent:
            return self.alias(event, level)
        if event.anchor is None:
            return self.content(event, level)
        size, deepest, self.deepest = self.size, self.deepest, level
        value = self.content(event, level)
        self.anchors[event.anchor] = (value, self.size - size, self.deepest - level)
        self.deepest = max(deepest, self.deepest)
        return value

    def content(self, event: Any, level: int) -> Any:
        if type(event) is yaml.ScalarEvent:
            return self.scalar(event)
        self.size += 1
        if level > self.deepest:
            self.descend(level, event)
        if event.tag not in _COLLECTION_TAGS:
            raise _unknown_tag(event)
        return self.mapping(level) if type(event) is yaml.MappingStartEvent else self.sequence(level)

    def descend(self, level: int, event: Any) -> None:
        if level > MOST_LEVELS:
            raise too_deep(_line(event))
        self.deepest = max(level, self.deepest)

    def scalar(self, event: Any) -> str | None:
        text: str = event.value
        self.size += 1 + len(text) // 100
        if event.tag is None:
            if event.style:
                return text
        elif event.tag in _TEXT_TAGS:
            return text
        elif event.tag == "!vault":
            try:
                return self.open_vault(text).removesuffix("\n")
            except InputError as error:
                raise InputError(error.cause, error.remedy, _line(event)) from error
        elif event.tag not in _TYPED_TAGS:
            raise _unknown_tag(event)
        if text in _NULLS:
            return None
        return Unquoted(text) if text in BOOLEANS or _NUMBER.fullmatch(text) else text

    def alias(self, event: Any, level: int) -> Any:
        if event.anchor not in self.anchors:
            cause = f"The alias *{event.anchor} has no anchor that ends before it in its document."
            raise InputError(cause, f"Define &{event.anchor} above it, in the same document.", _line(event))
        value, size, height = self.anchors[event.anchor]
        self.size += size
        self.aliased += size
        if self.aliased > _MOST_ALIASED_VALUES:
            cause = f"The aliases expand to more than the limit of {_MOST_ALIASED_VALUES:,} values."
            raise InputError(cause, "Use fewer aliases inside anchored values.", _line(event))
        self.descend(level + height, event)
        return value

    def sequence(self, level: int) -> list[Any]:
        items: list[Any] = []
        lines = self.parsed.lines[id(items)] = []
        while type(event := self.next_event()) is not yaml.SequenceEndEvent:
            lines.append(event.start_mark.line + 1)
            items.append(self.value(event, level + 1))
        return items

    def mapping(self, level: int) -> dict[str, Any]:
        items: dict[str, Any] = {}
        lines = self.parsed.lines[id(items)] = {}
        while type(event := self.next_event()) is not yaml.MappingEndEvent:
            plain = type(event) is yaml.ScalarEvent and event.anchor is None
            key = event.value if plain else self.unusual_key(event, level)
            if key in items:
                cause = f"The key {quoted(key)} is given twice, here and on line {lines[key]}."
                remedy = "Keep one. If these are two objects, put a line with --- between them."
                raise InputError(cause, remedy, _line(event), AMBIGUOUS)
            lines[key] = event.start_mark.line + 1
            items[key] = self.value(self.next_event(), level + 1)
        if _MERGE_KEY in items:
            self.merge(items, lines)
        return items

    def unusual_key(self, event: Any, level: int) -> str:
        key = self.value(event, level + 1)
        if not isinstance(key, str):
            raise InputError(
                "A list or mapping stands where a key belongs, as an unexpanded {{ template }} does.",
                f"Write the value itself. {NEVER_TEMPLATED}",
                _line(event),
                AMBIGUOUS,
            )
        return str(key)

    def merge(self, items: dict[str, Any], lines: dict[str, int]) -> None:
        own = dict(items)
        merged = own.pop(_MERGE_KEY)
        items.clear()
        for source in merged if isinstance(merged, list) else [merged]:
            if not isinstance(source, dict):
                cause = "The merge key << takes a mapping or a list of mappings."
                raise InputError(cause, "Point its alias at a mapping.", lines[_MERGE_KEY])
            for key, value in source.items():
                items.setdefault(key, value)
                lines.setdefault(key, self.parsed.lines[id(source)][key])
        items.update(own)


def too_deep(line: int = 0) -> InputError:
    cause = f"Values are nested deeper than the limit of {MOST_LEVELS} levels."
    return InputError(cause, "Check that this is the right file.", line)


def _unknown_tag(event: Any) -> InputError:
    remedy = "Remove it, or quote the value if the ! is part of its text."
    return InputError(f"The tag {quoted(event.tag)} is not supported.", remedy, _line(event))


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1
