"""Most pods and Workloads of a cluster are alike. Parsed with this hook, their equal parts are in memory once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....module_utils._k8s.kinds import Obj
from ....module_utils._kueue.validation.shapes import fingerprint


def sharing_hook() -> Callable[[Obj], Obj]:
    """For the `object_hook` of a JSON decoder. What it gives must never be altered."""
    known: dict[object, Any] = {}

    def share(mapping: Obj) -> Obj:
        if "apiVersion" in mapping and mapping.get("kind") in ("Pod", "Workload"):
            for section in mapping.values():
                for key, part in section.items() if isinstance(section, dict) else ():
                    if isinstance(part, dict | list):
                        section[key] = known.setdefault(fingerprint(part), part)
        return mapping

    return share
