"""What the LimitRanges of a namespace give to pods and demand of them, and which of them does."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from .._k8s.kinds import Obj, Ref
from .._k8s.quantity import Quantity, value_of
from .charging import NANO, Exact

Setting = Literal["default", "defaultRequest", "min", "max"]


@dataclass
class Bounds:
    """All that they say about containers, or about whole pods."""

    default_limits: Exact = field(default_factory=dict)
    default_requests: Exact = field(default_factory=dict)
    least: Exact = field(default_factory=dict)
    most: Exact = field(default_factory=dict)
    sources: dict[tuple[Setting, str], Ref] = field(default_factory=dict)  # whose value counts, for each resource

    def add(self, item: Obj, source: Ref) -> None:
        """The first default counts, and the tightest bound."""
        least, most = exact(item.get("min")), exact(item.get("max"))
        limits, requests = exact(item.get("default")), exact(item.get("defaultRequest"))
        if item.get("type") == "Container":
            # The API server fills these in, so a LimitRange from a file lacks them.
            limits = most | limits
            requests = least | limits | requests
        news: dict[Setting, tuple[Exact, Exact]] = {
            "default": (self.default_limits, limits | self.default_limits),
            "defaultRequest": (self.default_requests, requests | self.default_requests),
            "min": (self.least, {name: max(value, self.least.get(name, value)) for name, value in least.items()}),
            "max": (self.most, {name: min(value, self.most.get(name, value)) for name, value in most.items()}),
        }
        for setting, (known, new) in news.items():
            self.sources |= {(setting, name): source for name, value in new.items() if known.get(name) != value}
            known |= new


def exact(quantities: Mapping[str, Quantity] | None) -> Exact:
    return {resource: _nanos(quantity) for resource, quantity in quantities.items()} if quantities else {}


@lru_cache(maxsize=8192, typed=True)
def _nanos(quantity: Quantity) -> int:
    return int(value_of(quantity) * NANO)
