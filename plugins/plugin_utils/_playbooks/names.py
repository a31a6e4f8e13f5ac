"""The kueue_* variables that exist, gathered from the playbooks, the roles and the options that they pass on."""

from __future__ import annotations

import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from . import fleet
from .options import COLLECTION, documented

PREFIX = "kueue_"
_NAME = re.compile(rf"(?<![\w.]){PREFIX}\w+")
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_PLUGIN_WITH_VARIABLES = re.compile(r"'options\.of_plugin', '(\w+)'")


def unknown_among(names: Iterable[str]) -> list[str]:
    """Most runs name no option of the other actions, and are spared reading their documentation."""
    doubtful = set(names) - _common()
    return sorted(doubtful and doubtful - known())


@cache
def known() -> frozenset[str]:
    plugins = set(_PLUGIN_WITH_VARIABLES.findall(_source()))
    return _common().union(PREFIX + option for plugin in plugins for option in documented(plugin))


def meant_by(name: str) -> list[str]:
    """The nearest variable, or those that tie. One that lacks its first words, as kueue_channel does, is near."""
    slip = name.removeprefix(PREFIX)
    names = sorted(one.removeprefix(PREFIX) for one in known() if not one.endswith("_result"))
    longer = [one for one in names if one.endswith(f"_{slip}")]
    meant = (
        get_close_matches(slip, names, n=1, cutoff=0.88)
        or [one for one in longer if one.count("_") == min(other.count("_") for other in longer)]
        or get_close_matches(slip, names, n=1, cutoff=0.6)
    )
    return [PREFIX + one for one in meant]


@cache
def _common() -> frozenset[str]:
    roles = {folder.name for folder in (COLLECTION / "roles").iterdir()}
    return frozenset(set(_NAME.findall(_source())) - roles).union(
        fleet.VARIABLES,
        (PREFIX + option for option in documented("connection", "doc_fragments")),
        (prefix + option for prefix in (PREFIX, "kueue_queues_") for option in documented("quota_plan")),
    )


@cache
def _source() -> str:
    patterns = ("playbooks/*.yml", "playbooks/tasks/*.yml", "playbooks/vars/*.yml", "roles/**/*.yml")
    files = (file for pattern in patterns for file in COLLECTION.glob(pattern))
    return _COMMENT.sub("", "\n".join(file.read_text("utf-8") for file in files))
