"""Jobs that name a queue or a priority class where Kueue does not look."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import PRIORITY_CLASS_LABEL
from ....module_utils._k8s.wording import listing
from ..._explain.contributors import of_ignored_label
from ..._explain.explanation import Contributor
from ..world import World


def ignored_labels(world: World) -> Iterator[Finding]:
    """Jobs with the same slip make one finding."""
    alike: dict[tuple[str, Contributor], list[str]] = {}
    for key, workload in world.workloads.items():
        for ignored in workload.ignored_labels:
            alike.setdefault((ignored.label, of_ignored_label(ignored, workload)), []).append(key)
    for (label, slip), keys in alike.items():
        what = "priority class" if label == PRIORITY_CLASS_LABEL else "queue"
        message = f"The {what} that {listing(keys)} names has no effect. {slip.cause}"
        job, extent = "/".join(keys[0].split("/")[:3]), dict.fromkeys(keys, 1)
        yield Finding("label-ignored", "warning", job, message, slip.remedy, extent=extent).naming(keys)
