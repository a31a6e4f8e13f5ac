"""Changes for which the table of judges has no judge. Under work, they keep a plan from being safe."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial

from ....module_utils._k8s.change import Change
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import MANAGED_LABEL, OBSERVED_KINDS, OWNER_LABEL, Obj, Ref, dig, group_of, ref_of
from ....module_utils._k8s.wording import listing, option_text
from ....module_utils._kueue.controller import containers_of, controller_in
from ..doubts import may_have_work
from ..judges.installation import INSTALLATION, SETTINGS
from ..judges.manifests import MANIFESTS, OTHER_MANIFESTS
from ..judges.queues import QUEUES
from ..judges.rows import CREATE, DELETE, EVERY_FIELD, EVERY_KIND, Rows, judges_of
from ..world import Transition, World

_Gaps = dict[str, list[str]]  # what a change may do that nothing judges, each with the fields that may do it

NO_ROW = "has an effect that is not known"
_LOSES_A_LABEL = (
    "changes or removes a label by which a NetworkPolicy, ClusterResourceQuota or webhook may select the namespace"
)
_LABELS = "metadata.labels."
_IDENTITY = ("apiVersion", "kind", "metadata.name", "metadata.namespace")
_OF_THEIR_NAMESPACE = ("LimitRange", "ResourceQuota")


def unjudged_changes(transition: Transition) -> Iterator[Finding]:
    changes = (*transition.changes, *transition.installation_changes) if transition.owner is not None else ()
    world = transition.after
    found = (
        (one, gaps_in(one) | _gaps_for_want_of_settings(one, world) | _gaps_of_lost_labels(one)) for one in changes
    )
    remedy = "Check the effect yourself, or make this change while nothing runs."
    return _findings(found, transition.before, "The plan cannot judge what it writes to {}", remedy)


def unjudged_manifests(changes: Iterable[Change], transition: Transition) -> Iterator[Finding]:
    """`changes` are those that somebody else makes by applying the manifests."""
    found = ((change, _gaps_of_manifest(change, transition.before)) for change in changes)
    remedy = f"Check the effect yourself, or leave it out of {option_text('manifests')}."
    return _findings(found, transition.before, "The plan does not write {}, and cannot judge applying that", remedy)


def controller_in_manifests(transition: Transition) -> Iterator[Finding]:
    """As a Deployment it is simulated like any job, which says nothing of what another Kueue does."""
    before = transition.before
    live = controller_in(before.snapshot) if transition.after.jobs else None
    job = transition.after.jobs.get(str(ref_of(live))) if live else None
    if live and job and not job.submission.refused and _runs(job.manifests[0]) != _runs(live) and may_have_work(before):
        message = f"The manifests give Kueue's controller, {ref_of(live)}, another image or number of replicas."
        remedy = f"Plan an upgrade with upgrade.yml, or leave the controller out of {option_text('manifests')}."
        subject = str(ref_of(live))
        yield Finding("not-judged", "warning", subject, message, remedy, doubt=f"{subject} is not judged")


def _runs(controller: Obj) -> tuple[object, ...]:
    replicas = dig(controller, "spec", "replicas")
    return 1 if replicas is None else replicas, [container.get("image") for container in containers_of(controller)]


def gaps_in(change: Change) -> _Gaps:
    kinds = INSTALLATION.get(change.step, {}) if change.step else QUEUES
    return _gaps(change, kinds.get(change.ref.kind) or kinds.get(EVERY_KIND, {}))


def _gaps_for_want_of_settings(change: Change, world: World) -> _Gaps:
    """Any label of a namespace may be one that Kueue's managedJobsNamespaceSelector looks at."""
    is_unknown = "managed_namespaces" in world.installation.assumed and "ClusterQueue" in (world.snapshot.served or ())
    fields = change.fields if is_unknown and change.ref.kind == "Namespace" and not change.step else ()
    labels = [one.path for one in fields if one.path.startswith(_LABELS) and MANAGED_LABEL not in one.path]
    return {"may change which jobs Kueue manages, and Kueue's settings were not found": labels} if labels else {}


def _gaps_of_lost_labels(change: Change) -> _Gaps:
    """Running work may rely on what selects its namespace by a label. It cannot rely on one that is new."""
    fields = change.fields if change.ref.kind == "Namespace" and not change.step else ()
    lost = (one.path for one in fields if one.path.startswith(_LABELS) and one.before is not None)
    labels = [path for path in lost if path.removeprefix(_LABELS) not in (MANAGED_LABEL, OWNER_LABEL)]
    return {_LOSES_A_LABEL: labels} if labels else {}


def _gaps_of_manifest(change: Change, world: World) -> _Gaps:
    if change.after is None:
        return {"is malformed, or states nothing": []}
    if change.step == "settings" and "fair_sharing" in world.installation.assumed:
        return {"may differ from the cluster's settings, which were not found": []}
    return _gaps(change, _rows_of_manifest(change, world))


def _gaps(change: Change, rows: Rows) -> _Gaps:
    gaps: _Gaps = {}
    for path, value in _new_values(change, rows).items():
        judges = judges_of(rows, path)
        found = [judge.gap for judge in judges if judge.gap and value not in judge.unless] if judges else [NO_ROW]
        for gap in dict.fromkeys(found):
            gaps.setdefault(gap, []).extend([] if path in (CREATE, DELETE, EVERY_FIELD) else [path])
    return gaps


def _new_values(change: Change, rows: Rows) -> dict[str, object]:
    """By path. Where the table judges the object as a whole, or the fields are not known, the change stands in."""
    if change.action == "delete":
        return {DELETE: change}
    if not rows or (change.action == "create" and CREATE in rows):
        return {CREATE: change}
    if change.fields or not change.step:
        return {field.path: field.after for field in change.fields}
    if not change.obj:
        return {EVERY_FIELD: change}
    was, now = (dict(_leaves("", side or {})) for side in (change.before, change.after))
    paths = (path for path in {**now, **was} if path not in _IDENTITY)
    return {path: now.get(path) for path in paths if was.get(path) != now.get(path)}


def _leaves(prefix: str, obj: Obj) -> Iterator[tuple[str, object]]:
    for key, value in obj.items():
        if isinstance(value, dict) and value:
            yield from _leaves(f"{prefix}{key}.", value)
        else:
            yield f"{prefix}{key}", value


def _rows_of_manifest(change: Change, world: World) -> Rows:
    kind, group = change.ref.kind, group_of(change.obj)
    if change.step == "settings":
        return SETTINGS[kind]
    if kind in MANIFESTS and OBSERVED_KINDS[kind].group == group:
        return MANIFESTS[kind]
    plugin = [dig(policy, "spec", "devicePlugin", "config", "name") for policy in world.objects("ClusterPolicy")]
    if kind == "ConfigMap" and change.ref.name in plugin:
        return {CREATE: MANIFESTS["ClusterPolicy"][EVERY_FIELD]}
    return OTHER_MANIFESTS.get((group, kind)) or OTHER_MANIFESTS.get((group, EVERY_KIND), {})


def _findings(found: Iterable[tuple[Change, _Gaps]], world: World, lead: str, remedy: str) -> Iterator[Finding]:
    """One for all the objects of which there is the same to say."""
    has_work_in = cache(partial(may_have_work, world))
    alike: dict[str, list[Ref]] = {}
    for change, gaps in found:
        if gaps and _may_reach_work(change, world, has_work_in):
            told = "; ".join(f"it {gap}" + (f" ({listing(paths)})" if paths else "") for gap, paths in gaps.items())
            alike.setdefault(told, []).append(change.ref)
    for told, refs in alike.items():
        message, doubt = f"{lead.format(listing(refs))}: {told}.", f"{refs[0]} is not judged"
        yield Finding("not-judged", "warning", str(refs[0]), message, remedy, doubt=doubt)


def _may_reach_work(change: Change, world: World, has_work_in: Callable[[str], bool]) -> bool:
    ref = change.ref
    if ref.kind == "Namespace":
        return change.action != "create" and has_work_in(ref.name)
    if not change.step:
        return bool(world.workloads)
    return has_work_in(ref.namespace if ref.kind in _OF_THEIR_NAMESPACE else "")
