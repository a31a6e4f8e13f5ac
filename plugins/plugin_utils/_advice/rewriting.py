"""A YAML file with other values and all else as it was: its comments, its order and its anchors.

Values are only replaced or added. Where an alias would carry an edit to another place, that place gets its own value.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import unified_diff
from typing import Any

import yaml

from .._inputs.files.yaml_writer import as_flow

_MERGE_KEY = "<<"
_Edit = tuple[int, int, str]  # the span of text, and what takes its place


@dataclass
class _Node:
    event: Any
    end: int  # of its last character of content
    items: list[_Node] = field(default_factory=list)  # of a mapping: its keys and values in turn

    @property
    def start(self) -> int:
        return int(self.event.start_mark.index)


class Rewriter:
    def __init__(self, text: str, value: Any) -> None:
        """`value` is what the text holds."""
        self._text, self._value = text, value
        # The loader in C counts its positions otherwise, and this one takes no tab.
        events = iter(yaml.parse(text.replace("\t", " "), Loader=yaml.SafeLoader))
        roots = (_node(event, events) for event in events if isinstance(event, yaml.NodeEvent))
        self._root = next(root for root in roots if isinstance(root.event, yaml.MappingStartEvent))
        self._is_json = text.lstrip().startswith("{")
        self._newline = "\r\n" if "\r\n" in text else "\n"
        self._anchored: dict[str, Any] = {}  # the new value of each anchor

    def rewritten(self, wanted: Any) -> str:
        self._anchored, text = {}, self._text
        edits = sorted(self._edits(self._root, self._value, wanted), key=lambda edit: edit[0])
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        return text

    def _edits(self, node: _Node, old: Any, new: Any) -> Iterator[_Edit]:
        event = node.event
        if isinstance(event, yaml.AliasEvent):
            if self._anchored.get(str(event.anchor), old) != new:
                yield node.start, node.end, self._flow(new)
            return
        if isinstance(event, yaml.MappingStartEvent):
            yield from self._of_mapping(node, old, new)
        elif isinstance(event, yaml.SequenceStartEvent):
            yield from self._of_list(node, old, new)
        elif old != new:
            yield node.start, node.end, (f"&{event.anchor} " if event.anchor else "") + self._flow(new)
        if event.anchor:
            self._anchored[event.anchor] = new

    def _of_list(self, node: _Node, old: list[Any], new: list[Any]) -> Iterator[_Edit]:
        for item, was, now in zip(node.items, old, new, strict=False):
            yield from self._edits(item, was, now)
        for added in new[len(old) :]:
            yield self._after(node, self._flow(added), "- ")

    def _of_mapping(self, node: _Node, old: dict[str, Any], new: dict[str, Any]) -> Iterator[_Edit]:
        own, merged = set(), {}
        for key, value in zip(node.items[::2], node.items[1::2], strict=True):
            name = getattr(key.event, "value", None)
            if name == _MERGE_KEY:
                merged = self._merged(value, old)
            elif name in old:
                own.add(name)
                yield from self._edits(value, old[name], new[name])
        for name, value in new.items():
            if name not in own and (name not in merged or merged[name] != value):
                yield self._after(node, f"{self._flow(name)}: {self._flow(value)}")

    def _merged(self, node: _Node, old: dict[str, Any]) -> dict[str, Any]:
        """What a merge key brings once the anchors are edited. A mapping that stands in its place is left as it is."""
        merged: dict[str, Any] = {}
        for source in reversed(node.items if isinstance(node.event, yaml.SequenceStartEvent) else [node]):
            if isinstance(source.event, yaml.AliasEvent):
                merged |= self._anchored.get(str(source.event.anchor), {})
            else:
                brought = {name: old[name] for key in source.items[::2] if (name := key.event.value) in old}
                self._anchored[source.event.anchor], merged = brought, merged | brought
        return merged

    def _after(self, node: _Node, entry: str, dash: str = "") -> _Edit:
        """One more entry at the end of a list or a mapping."""
        if node.event.flow_style:
            place = node.items[-1].end if node.items else node.end - 1
            return place, place, (", " if node.items else "") + entry
        first = self._text.rindex("-", 0, node.event.end_mark.index + 1) if dash else node.items[0].start
        column = first - self._text.rfind("\n", 0, first) - 1
        place = len(self._text[: node.end].rstrip())
        line_end = self._text.find(self._newline, place)
        place = len(self._text) if line_end < 0 else line_end
        return place, place, f"{self._newline}{' ' * column}{dash}{entry}"

    def _flow(self, value: Any) -> str:
        return json.dumps(value) if self._is_json else as_flow(value)


def _node(event: Any, events: Iterator[Any]) -> _Node:
    node = _Node(event, event.end_mark.index)
    if isinstance(event, yaml.CollectionStartEvent):
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            node.items.append(_node(inner, events))
        node.end = _Node(inner, 0).start + 1 if event.flow_style else node.items[-1].end
    return node


def diff_of(name: str, before: str, after: str) -> str:
    """As `patch` and `git apply` take it."""
    lines = unified_diff(_lines(before), _lines(after), name, name)
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [f"{line}\n" for line in whole] + [last] * bool(last)
