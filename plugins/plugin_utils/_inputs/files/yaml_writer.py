"""YAML that every reader takes the same way, with the same bytes on every machine."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import yaml

# Readers disagree about y, 1e3 and 0o7, so only words and quantities with a unit go without quotes.
_BARE = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)$)[A-Za-z][-A-Za-z0-9_./]*|[0-9]+(?:[KMGTPE]i|[mkMGT])")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style=None if _BARE.fullmatch(text) else '"')


_Dumper.add_representer(str, _Dumper.represent_text)


def as_yaml(documents: Iterable[Any], sort_keys: bool = True) -> str:
    return yaml.dump_all(documents, Dumper=_Dumper, explicit_start=True, sort_keys=sort_keys, width=1 << 20)


def as_flow(value: Any) -> str:
    """On one line."""
    return yaml.dump([value], Dumper=_Dumper, default_flow_style=True, sort_keys=False, width=1 << 20).strip()[1:-1]
