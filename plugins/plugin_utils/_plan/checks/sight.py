"""What the plan could not see."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Obj
from ....module_utils._k8s.snapshot import Snapshot
from ....module_utils._k8s.wording import grant_listing, listing, option_text
from ....module_utils._kueue.controller import config_map_in
from ....module_utils._kueue.installation import Installation
from ....module_utils._kueue.releases import NEWEST_KUEUE, is_newer, version_text
from ....module_utils._kueue.settings import read_settings
from ..world import Transition

# Without these, harm cannot be ruled out.
_ESSENTIAL = ("Workload", "Node", "Namespace", "ClusterQueue", "Cohort", "LocalQueue", "ResourceFlavor")
# The keys of `scheduler`, by the field of Installation that they set.
_OPTIONS = {
    "fair_sharing": "preemption_policy",
    "managed_namespaces": "namespaces",
    "frameworks": "frameworks",
    "manage_jobs_without_queue_name": "label_policy",
    "gang_scheduling": "gang_scheduling",
    "admission_fair_sharing": "admission_fair_sharing",
    "device_class_mappings": "device_class_mappings",
}


def unreadable_kinds(transition: Transition) -> Iterator[Finding]:
    written = {change.ref.kind for change in transition.changes}
    for kind, why in sorted(transition.before.snapshot.unreadable.items()):
        remedy = grant_listing(kind)
        if kind in written:
            message = f"{kind} objects could not be read, so the plan cannot tell what to write. {why}"
            yield Finding("incomplete-snapshot", "error", kind, message, remedy)
        elif kind in _ESSENTIAL:
            message = f"{kind} objects could not be read, so harm to running work cannot be ruled out. {why}"
            yield Finding("incomplete-snapshot", "risk", kind, message, remedy)
        else:
            message = f"{kind} objects could not be read, so the plan is an estimate. {why}"
            yield Finding("incomplete-snapshot", "warning", kind, message, remedy)


def unknown_version(transition: Transition) -> Iterator[Finding]:
    version = transition.after.installation.version
    if is_newer(version):
        found, newest = version_text(version), version_text(NEWEST_KUEUE)
        yield Finding(
            "newer-kueue",
            "warning",
            "Kueue/cluster",
            f"Kueue {found} is newer than the model, which predicts what {newest} would do.",
            "Update this collection.",
        )


def unknown_settings(transition: Transition) -> Iterator[Finding]:
    """On a cluster with work to lose, it matters whether the preemption policy was read or guessed."""
    world = transition.after
    if world.snapshot.served is not None and transition.before.running and "fair_sharing" in world.installation.assumed:
        yield Finding(
            "settings-assumed",
            "warning",
            "Kueue/cluster",
            "Kueue's configuration was not found, so the plan assumes Classical preemption.",
            f"State the version and the preemption policy in {option_text('scheduler')}.",
        )


def unconfirmed_settings(transition: Transition) -> Iterator[Finding]:
    """Where Kueue's settings were not read, `scheduler` is taken to describe them. It may be a change instead.

    A change to the defaults takes on no job. It can only evict, and the model then has those evictions under way.
    """
    before, stated = transition.before, transition.after.installation
    snapshot, usual = before.snapshot, Installation()
    if "ClusterQueue" not in (snapshot.served or ()) or read_settings(config_map_in(snapshot), _resource(snapshot)):
        return
    may_run_unqueued = stated.manage_jobs_without_queue_name and (snapshot.of("Pod") or snapshot.lacks("Pod"))
    unconfirmed = [
        option
        for name, option in _OPTIONS.items()
        if name not in stated.assumed
        and (getattr(stated, name) != getattr(usual, name) or (name == "fair_sharing" and before.evictions))
    ]
    if unconfirmed and (before.running or may_run_unqueued):
        yield Finding(
            "not-judged",
            "warning",
            "Kueue/cluster",
            f"Kueue's configuration was not found, so the plan cannot tell whether `scheduler` changes its "
            f"{listing(unconfirmed)}. Such a change can suspend, strand or evict running work.",
            "Let this account read the ConfigMap that Kueue's controller mounts, or save the snapshot again.",
            doubt="`scheduler` may differ from Kueue's settings",
        )


def _resource(snapshot: Snapshot) -> Obj | None:
    return next(iter(snapshot.of("Kueue").values()), None)
