"""A migration's effects, as part of the request for a plan."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import MANAGED_LABEL, pick
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import features_of
from ...module_utils._migration.outlook import STEP, Outlook
from .._plan.assessment import Request

_FIXED_IN_THE_RED_HAT_BUILD = (
    "preemption_strategies",
    "pods_ready_timeout",
    "excluded_resource_prefixes",
    "transformations",
)


def with_migration(request: Request, migration: Outlook, changes: list[Change]) -> tuple[Request, list[Change]]:
    """Namespaces opt in before the next Kueue starts, and the input's own writes to them leave that as it is."""
    changes = [_playable(change, request.snapshot) for change in changes]
    opted_in = [change.after for change in changes if change.step == STEP and change.after]
    fixed = pick(vars(Installation()), *_FIXED_IN_THE_RED_HAT_BUILD) if migration.former else {}
    if features_of(request.intended.version).red_hat_pods_ready:
        fixed.pop("pods_ready_timeout", None)
    intended = replace(request.intended, **fixed)
    return replace(request, migration=migration, intended=intended, upcoming=[*request.upcoming, *opted_in]), changes


def _playable(change: Change, snapshot: Snapshot) -> Change:
    """A change reaches the action without its objects."""
    namespace = snapshot.get(change.ref) if (change.step, change.ref.kind) == (STEP, "Namespace") else None
    label = {"metadata": {"labels": {MANAGED_LABEL: "true"}}}
    return replace(change, before=namespace, after=patched(namespace, label)) if namespace else change
