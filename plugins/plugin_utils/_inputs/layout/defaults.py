"""What a team takes from the layout's `defaults`. This works on the values as they are written."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ....module_utils._k8s.kinds import Obj, dig
from ....module_utils._kueue.validation.problems import KeyPath, Problem
from ....module_utils._kueue.validation.shapes import Reading
from .shapes import DEFAULTS, TAKEN_WHOLE

SECTION = "defaults"


class Defaults:
    def __init__(self, value: Any, reading: Reading) -> None:
        """`reading` gets their own faults, which are then not told again for each team."""
        if value is not None:
            DEFAULTS.read(value, (SECTION,), reading)
        known = DEFAULTS.spelled(layout=True)
        self._value = {word: one for word, one in value.items() if word in known} if isinstance(value, dict) else {}
        self._faults = {(problem.path[1:], problem.cause) for problem in reading.problems}

    @property
    def are_sound(self) -> bool:
        return not self._faults

    def given_to(self, team: Any) -> Any:
        return _merged(self._value, team) if self._value and isinstance(team, dict) else team

    def problems_of(self, team: Any, problems: list[Problem]) -> Iterator[Problem]:
        """`team` is as it is written. A fault in what it inherits is one that only shows beside its own fields."""
        for problem in problems:
            path = problem.path[2:]
            if not (path and path[0] in self._value) or (_has(team, path) and not self._faults):
                yield problem
            elif (path, problem.cause) not in self._faults:
                is_inherited = _has(self._value, path) and not _has(team, path)
                origin = f" The team has this from `{SECTION}`. Set `{path[0]}: null` to opt out."
                yield problem._replace(remedy=problem.remedy + origin * is_inherited)


def quota_of(layout: Obj, team: Obj) -> list[Obj]:
    """Of a layout that has no errors."""
    return (team["quota"] if "quota" in team else dig(layout, SECTION, "quota")) or []


def _merged(defaults: Obj, own: Obj) -> Obj:
    """Mappings merge key by key. A null opts out of a default, and all else replaces it, as an empty mapping does."""
    merged = dict(defaults)
    for key, value in own.items():
        if value is None and key in defaults:
            del merged[key]
        elif value and isinstance(value, dict) and isinstance(defaults.get(key), dict) and key not in TAKEN_WHOLE:
            merged[key] = _merged(defaults[key], value)
        else:
            merged[key] = value
    return merged


def _has(value: Any, path: KeyPath) -> bool:
    for key in path:
        if not (key in value if isinstance(value, dict) else isinstance(value, list) and key in range(len(value))):
            return False
        value = value[key]
    return True
