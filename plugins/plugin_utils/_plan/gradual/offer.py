"""The risks that a gradual move waits out, and the remedy that offers one."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from ....module_utils._jobs.status import ENDLESS_KINDS
from ....module_utils._k8s.change import Change
from ....module_utils._k8s.content import QUANTITY_FIELDS
from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.kinds import Ref
from ....module_utils._k8s.wording import option_text
from ....module_utils._kueue.quotas import QUOTA_KINDS
from ..._scheduler.simulation import Eviction
from ..assessment import Assessment
from ..world import Transition, queue_ref
from .choosing import awaitable
from .shift import Shift

EVICTS = "evicts-running-work"
WAITED_OUT = (EVICTS, "exposes-running-work", "over-quota")
_OFFER = f"Set {option_text('pace', 'gradual')}, which moves the quota as that work ends and evicts nothing."
_OF_A_TEAM = ("Namespace", "ClusterQueue", "LocalQueue", "RoleBinding")
# A move might wait for ever. Nothing tells whether a pod is a server's, or whether anybody will delete a RayCluster.
_MAY_NEVER_END = tuple(f"{kind}/" for kind in (*ENDLESS_KINDS, "Pod", "RayCluster"))


def queue_in(finding: Finding) -> str:
    """The ClusterQueue that it is about, if any."""
    kind, _slash, name = finding.subject.partition("/")
    return name if kind == "ClusterQueue" else ""


def harms_of(risks: Iterable[Finding]) -> list[Finding]:
    return [risk for risk in risks if risk.code in WAITED_OUT]


def victims_of(assessment: Assessment | None) -> set[str]:
    """Also what the gate lets pass: work that is admitted only to be evicted, and work that loses its reservation."""
    if assessment is None:
        return set()
    transition = assessment.transition
    named = {key for risk in assessment.risks if risk.code == EVICTS and queue_in(risk) for key in risk.workloads}
    preempted = {one.victim for one in preemptions_of(transition)} - transition.before.victims
    return named | preempted | _lost_reservations(transition)


def _lost_reservations(transition: Transition) -> set[str]:
    """A hold takes the quota from work that still awaits its admission checks."""
    unchecked = (one.key for one in transition.before.reserving if one.admission and not one.admission.checks_passed)
    after = transition.after.workloads
    return {key for key in unchecked if key in after and not after[key].admission}


def preemptions_of(transition: Transition) -> list[Eviction]:
    stepwise = transition.stepwise.evictions if transition.stepwise else ()
    return [one for one in (*transition.after.evictions, *stepwise, *transition.raced_evictions) if one.preemptor]


def is_of_quota(change: Change) -> bool:
    """It alters only amounts, or makes a part of a team that quota can go to."""
    if change.action == "create":
        return change.ref.kind in _OF_A_TEAM
    if change.action != "update" or change.ref.kind not in QUOTA_KINDS:
        return False
    altered = (one for one in change.fields if not one.path.startswith("metadata."))
    return all(
        one.path.startswith("spec.resourceGroups") and one.path.endswith(tuple(QUANTITY_FIELDS)) for one in altered
    )


def is_waited_out(direct: Assessment, shift: Shift, name: str) -> bool:
    """A lesser risk to this queue. One that is within its quota has that only by borrowing what evictions free."""
    if _is_hidden(shift, queue_ref(name)):
        return False
    is_half_cut = shift.recorded and shift.cuts  # then the cluster without its pauses is no state that ever was
    return bool(
        awaitable(shift, name) or (queue_ref(name) in shift.wanted and (direct.transition.evictions or is_half_cut))
    )


def _is_hidden(shift: Shift, ref: Ref) -> bool:
    awaited = shift.recorded[ref].awaited if ref in shift.recorded else {}
    return any(amount and key in shift.hidden and not awaited.get(key) for key, amount in shift.usage(ref).items())


def with_offer(direct: Assessment) -> list[Finding]:
    """The findings of the change. To rehearse the move would cost several plans, so this goes by what must be true."""
    risks = [risk for risk in direct.risks if risk.code in WAITED_OUT]
    if not risks or direct.request.gradual or not _moves_only_quota(direct):
        return direct.of_change
    shift = Shift(direct)
    if not all(_can_wait(direct, shift, risk) for risk in risks):
        return direct.of_change
    return [replace(one, remedy=_OFFER) if one in risks else one for one in direct.of_change]


def _moves_only_quota(direct: Assessment) -> bool:
    request, transition = direct.request, direct.transition
    if request.upcoming or request.installation_changes or request.desired.jobs or request.unwritten.changes:
        return False
    if transition.restarts or transition.woken or transition.after.taken_on:
        return False
    return all(map(is_of_quota, transition.changes))


def _can_wait(direct: Assessment, shift: Shift, risk: Finding) -> bool:
    ref = queue_ref(queue_in(risk))
    if ref not in shift.wanted or any(key.startswith(_MAY_NEVER_END) for key in risk.workloads):
        return False
    others = (name for name in shift.after.queue_specs if queue_ref(name) not in shift.wanted)
    neighbours = [name for name in others if shift.tree_of(queue_ref(name)) == shift.tree_of(ref)]
    # Another owner's work can be neither paused nor kept from borrowing.
    if any(name in shift.before.running or name in shift.backlogged for name in neighbours):
        return False
    return risk.code == EVICTS or is_waited_out(direct, shift, ref.name)
