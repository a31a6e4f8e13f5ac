"""Label selectors, node affinity, taints and tolerations, as hashable values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from .kinds import Obj

EFFECTS = ("NoSchedule", "PreferNoSchedule", "NoExecute")
BLOCKING_EFFECTS = ("NoSchedule", "NoExecute")


class Requirement(NamedTuple):
    key: str
    operator: str
    values: tuple[str, ...] = ()

    @classmethod
    def of(cls, expression: Obj) -> Requirement:
        return cls(expression["key"], expression["operator"], tuple(expression.get("values") or ()))

    def matches(self, labels: Mapping[str, str]) -> bool:
        value = labels.get(self.key)
        if self.operator in ("In", "NotIn"):
            return (value in self.values) == (self.operator == "In")
        if self.operator in ("Exists", "DoesNotExist"):
            return (value is not None) == (self.operator == "Exists")
        try:
            difference = int(value or "") - int(self.values[0])
        except (ValueError, IndexError):
            return False
        return difference > 0 if self.operator == "Gt" else difference < 0


class Taint(NamedTuple):
    key: str
    value: str
    effect: str

    @classmethod
    def of(cls, taint: Obj) -> Taint:
        return cls(taint["key"], taint.get("value") or "", taint["effect"])

    def __str__(self) -> str:
        return f"{self.key}={self.value}:{self.effect}" if self.value else f"{self.key}:{self.effect}"


class Toleration(NamedTuple):
    key: str
    operator: str
    value: str
    effect: str

    @classmethod
    def of(cls, toleration: Obj) -> Toleration:
        get = toleration.get
        return cls(get("key") or "", get("operator") or "Equal", get("value") or "", get("effect") or "")

    def tolerates(self, taint: Taint) -> bool:
        if self.effect not in ("", taint.effect) or self.key not in ("", taint.key):
            return False
        return self.operator == "Exists" or self.value == taint.value


def requirements_of(selector: Obj) -> tuple[Requirement, ...]:
    """A label selector as requirements that must all hold."""
    labels = (Requirement(key, "In", (value,)) for key, value in (selector.get("matchLabels") or {}).items())
    return (*labels, *map(Requirement.of, selector.get("matchExpressions") or ()))


def selects(selector: Obj | None, labels: Mapping[str, str]) -> bool:
    """An absent selector matches nothing, and an empty one matches everything."""
    return selector is not None and all(requirement.matches(labels) for requirement in requirements_of(selector))


def untolerated(taints: Iterable[Taint], tolerations: Iterable[Toleration]) -> list[Taint]:
    """The taints that keep a pod with these tolerations off a node."""
    tolerations = tuple(tolerations)
    return [
        taint
        for taint in taints
        if taint.effect in BLOCKING_EFFECTS and not any(toleration.tolerates(taint) for toleration in tolerations)
    ]
