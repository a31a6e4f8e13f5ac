"""A job's priority, from the class that it names."""

from __future__ import annotations

from .._k8s.kinds import PRIORITY_CLASS_LABEL
from .._k8s.snapshot import Snapshot
from .._k8s.wording import nearest
from .._kueue.priorities import (
    POD_PRIORITY_CLASS,
    WORKLOAD_PRIORITY_CLASS,
    PriorityClassRef,
    value_of_class,
)
from .intake import NotQueuedError


def priority_of(title: str, named: PriorityClassRef, snapshot: Snapshot) -> int:
    """Raises NotQueuedError where the class is missing or could not be read."""
    value = value_of_class(named, snapshot)
    if value is not None:
        return value
    if named.kind in snapshot.unreadable:
        why = snapshot.unreadable[named.kind]
        raise NotQueuedError(
            "PriorityClassUnreadable",
            f'{title} cannot be simulated, since its {named.kind} "{named.name}" could not be read: {why}',
        )
    known = sorted(snapshot.named(named.kind))
    close = nearest(named.name, known)
    others = f', or use the nearest name, "{close}"' if close else f", or use one of {', '.join(known[:8])}"
    raise NotQueuedError(
        "PriorityClassNotFound",
        f'{title} names the unknown priority class "{named.name}". Kueue creates no Workload for it, '
        "so it stays suspended and is counted in no queue.",
        _of_the_other_kind(named, snapshot) or f"Create that {named.kind}{others if known else ''}.",
    )


def _of_the_other_kind(named: PriorityClassRef, snapshot: Snapshot) -> str:
    """The remedy where the class exists, and is named in the place of the other kind."""
    label, field = f"the job's label {PRIORITY_CLASS_LABEL}", "the pods' priorityClassName"
    is_label = named.kind == WORKLOAD_PRIORITY_CLASS
    other, right, wrong = (POD_PRIORITY_CLASS, field, label) if is_label else (WORKLOAD_PRIORITY_CLASS, label, field)
    if value_of_class(PriorityClassRef(other, named.name), snapshot) is None:
        return ""
    return f"There is a {other} of that name. Name it in {right}, and not in {wrong}."
