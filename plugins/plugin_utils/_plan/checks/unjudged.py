"""Changes that nothing judges."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ....module_utils._k8s.change import Change
from ....module_utils._k8s.finding import Finding
from ..world import Transition


def unjudged_manifests(changes: Iterable[Change], transition: Transition) -> Iterator[Finding]:
    for change in changes if transition.before.workloads else ():
        if change.after is None:
            doubt = f"{change.ref} in the manifests was not judged"
            message = f"{change.ref} is in the manifests, and the plan cannot read what it states."
            yield Finding("not-judged", "warning", str(change.ref), message, "Correct it.", doubt=doubt)
