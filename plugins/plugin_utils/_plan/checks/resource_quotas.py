"""Work that Kueue admits, and whose pods a ResourceQuota then refuses. It holds its quota and does not run."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import replace

from ....module_utils._k8s.finding import Finding, Severity
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.quantity import format_amount
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.workload import job_of_key
from ..refused_pods import Refusal, is_made_from_pods, refusals
from ..rehearsal import Rehearsal
from ..world import Transition, World


def blocked_work(world: World) -> Iterator[Finding]:
    """As the cluster stands."""
    for refused in _by_quota(refusals(world).values()):
        yield _finding(refused, _waiting_behind(world, refused), "warning")


def newly_blocked_work(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    now = refusals(after)
    earlier = refusals(before) if now and before is not after else now
    is_plan = transition.owner is not None
    for refused in _by_quota(now.values()):
        behind = _waiting_behind(after, refused)
        new = [one for one in refused if one.workload.key not in earlier]
        admitted = [one for one in new if _was_waiting(before, one.workload.key)]
        displaced = [key for key in behind if key in before.workloads and before.workloads[key].admission]
        if _reconfigures(transition) and (admitted or displaced):
            yield _finding(admitted + [one for one in refused if one not in admitted], behind, "risk")
        elif new or any(key not in before.workloads for key in behind):
            yield _finding(new + [one for one in refused if one not in new], behind, "warning")
        elif is_plan:
            yield replace(_finding(refused, behind, "warning"), old=True)


def unseen_quotas(transition: Transition) -> Iterator[Finding]:
    before, after = transition.before, transition.after
    may_refuse = after is not before and before.snapshot.lacks("ResourceQuota") and _reconfigures(transition)
    admitted = (one.key for one in (after.reserving if may_refuse else ()) if not is_made_from_pods(one.key))
    if keys := [key for key in admitted if _was_waiting(before, key)]:
        yield Finding(
            "not-judged",
            "warning",
            "ResourceQuota",
            f"This change gets {listing(keys)} admitted, and the plan cannot see whether a ResourceQuota refuses "
            "the pods. That work would then hold quota and not run.",
            "Plan against the cluster or a new snapshot, with the right to list ResourceQuotas.",
            doubt="the ResourceQuotas could not be seen",
        ).naming(keys)


def _reconfigures(transition: Transition) -> bool:
    writes = transition.changes or transition.installation_changes
    return bool(writes) or transition.restarts or transition.before.installation != transition.after.installation


def _was_waiting(world: World, key: str) -> bool:
    """For quota, or for Kueue to take it on. A job that is only tried out was neither."""
    if workload := world.workloads.get(key):
        return not workload.admission
    return world.snapshot.get(job_of_key(key)) is not None


def _by_quota(refused: Collection[Refusal]) -> list[list[Refusal]]:
    by_quota: dict[Ref, list[Refusal]] = {}
    for refusal in refused:
        by_quota.setdefault(refusal.quota, []).append(refusal)
    return [by_quota[quota] for quota in sorted(by_quota)]


def _waiting_behind(world: World, refused: list[Refusal]) -> list[str]:
    """What Kueue would admit if these were gone."""
    if not world.pending:
        return []
    rehearsal = Rehearsal(world)
    rehearsal.end(one.workload.key for one in refused)
    rehearsal.settle()
    without = rehearsal.world().simulation
    return [workload.key for workload in world.pending if without.workload(workload.key).admission]


def _finding(refused: list[Refusal], behind: list[str], severity: Severity) -> Finding:
    first, keys = refused[0], [one.workload.key for one in refused]
    limit, resource = first.limit, first.limit.resource
    remedy = "Raise or delete the ResourceQuota, since the ClusterQueue limits this namespace already"
    if first.needed:
        needed, left, hard = (format_amount(resource, amount) for amount in (first.needed, first.left, first.hard))
        cause = f"a pod needs {needed} of {limit.name}, and {left} of {hard} are left"
    else:
        cause = f"it limits {limit.name}, which a container does not state"
        remedy = f"Give every container {limit.side}.{resource}, or add a LimitRange with a default for it"
    message = (
        f"{'After this change, ' * (severity == 'risk')}{keys[0]} is admitted and holds quota, but ResourceQuota "
        f"{limit.quota} refuses {counted(first.missing, 'pod')} of it: {cause}."
    )
    if keys[1:]:
        message += f" It also refuses pods of {listing(keys[1:])}."
    if behind:
        message += f" That keeps {listing(behind)} waiting."
    remedy += ", before this change." if severity == "risk" else "."
    finding = Finding("blocked-by-resource-quota", severity, str(first.quota), message, remedy)
    return finding.naming(keys[:1], keys[1:], behind)
