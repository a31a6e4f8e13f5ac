"""The plan: a pure function of a snapshot and of what is wanted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, ref_of
from ...module_utils._kueue.pauses import paused_in
from .._inputs.desired_state import Desired
from . import gate
from .approval import Harm, Terms, partial_approval, stale_approval
from .assessment import Assessment, Request, assess
from .digests import INSTALLATION, Goal, is_released
from .doubts import doubts_of
from .echoes import is_echo, without_echoes
from .estimates import unmodelled
from .gradual.lifting import unpaused
from .gradual.move import Move, approved_changes, move_of
from .gradual.offer import with_offer
from .harm import Meter
from .outcome import bystanders, cluster_of, differing, outcome_of
from .quota_table import capacity_rows, cohort_rows, quota_rows, transfer_rows
from .released_digests import released_digests
from .topology_table import topology_rows
from .verification import queues_to_verify
from .what_if import play
from .world import Transition

FORMAT = 1


@dataclass(frozen=True)
class Plan:
    data: Obj
    findings: list[Finding]
    changes: list[Change]
    writes: list[Obj]  # for the objects module; of a gradual move, only its next step, and none while it waits
    verify: list[Ref]
    terms: Terms
    _released: Callable[[], list[str]]  # they take long to work out, and few runs need them
    progress: str = ""  # of a gradual move that has more to do after those writes
    is_settling: bool = False  # the writes lift its pauses, and Kueue has yet to admit all that it can
    doubts: Sequence[str] = ()  # why it is only an estimate, whatever its verdict

    @property
    def released_digests(self) -> list[str]:
        return self._released()

    def obstacles(self, applying: bool) -> list[Finding]:
        """What fails the task."""
        return [
            finding
            for finding in self.findings
            if finding.severity == "error" or (applying and finding.severity == "risk" and not finding.allowed)
        ]


def make_plan(request: Request) -> Plan:
    return plan_of(assess(request))


def plan_of(assessment: Assessment) -> Plan:
    request, transition, valid = assessment.request, assessment.transition, assessment.is_valid
    meter = Meter(assessment.start, request.now)
    played = [play(scenario, meter, transition.after, request.desired.jobs) for scenario in request.scenarios]
    move = move_of(assessment) if request.gradual else None
    of_change, later = (move.findings, []) if move else (with_offer(assessment), assessment.at_later_gates)

    findings = [*assessment.of_input, *_placed(of_change, request.desired), *gate.unknown_allowances(request.allow)]
    # With part of the input missing, a failed expectation says nothing new.
    findings += [error for scenario in played for error in scenario.findings if valid]
    known_to_1_0, findings = findings, [*findings, *_placed(later, request.desired)]
    data = _describe(assessment, meter, findings, move)
    data["what_if"] = [scenario.data for scenario in played]
    for outcome in (data["impact"], *(step for scenario in played for step in scenario.data["steps"])):
        outcome |= without_echoes(outcome, request.desired.invalid)
    terms = _terms(assessment, meter, findings)
    of_1_0 = partial(released_digests, terms.cluster, transition, known_to_1_0, request.allow)
    released = cache(lambda: [] if request.gradual else of_1_0())
    data["digest"] = terms.digest
    _conclude(data, findings, request, transition)
    late = list(gate.broken_guards(request.guards if valid else (), data))
    late += _unapproved(request, terms, released)
    findings = _conclude(data, findings + late, request, transition)
    changes, doubts = list(transition.changes), doubts_of(transition, findings, data)
    if move:
        return Plan(data, findings, changes, move.writes, move.verify, terms, released, move.progress, doubts=doubts)
    verify = queues_to_verify(request.desired.objects, transition)
    is_settling = (
        request.gradual and any(paused_in(request.snapshot)) and bool(differing(transition.before, meter.start))
    )
    return Plan(data, findings, changes, assessment.writes, verify, terms, released, "", is_settling, doubts)


def _terms(assessment: Assessment, meter: Meter, findings: list[Finding]) -> Terms:
    request, transition, harm = assessment.request, assessment.transition, {}
    for entry, risks in gate.risks_by_entry(findings).items():
        loss = meter.loss((key for risk in risks for key in risk.workloads), transition.before, transition.after)
        # Sorted, so that the greatest amount of each part counts.
        harm[entry] = Harm(loss, dict(sorted(part for risk in risks for part in risk.extent.items())))
    objects = sorted(request.desired.objects.items())
    goal = Goal([objects, request.prune and request.retire], request.installation_goal)
    cluster = request.snapshot.cluster_id or request.snapshot.server
    changes = approved_changes(assessment) if request.gradual else transition.changes
    return Terms(
        cluster, request.owner, goal, changes, request.installation_changes, harm, request.now, request.gradual
    )


def _unapproved(request: Request, terms: Terms, released: Callable[[], list[str]]) -> Iterator[Finding]:
    """A plan that alters nothing needs no approval, so that a job can be launched again for the rest of a fleet."""
    digest = request.approved_digest
    if digest is None:
        return
    # An upgrade took no digest in release 1.0, so one that is left in an inventory must not stop it.
    reschedules = request.needs_sight and request.intended.decides_unlike(request.installation)
    # What is left of a gradual move is no change of its terms, and may still have a risk.
    alters = terms.changes or request.upcoming or reschedules or (terms.gradual and terms.harm)
    # A digest of release 1.0 knows the installation's writes only by their risks.
    installs = request.installation_changes and (terms.harm or not is_released(digest))
    is_of_1_0 = is_released(digest) and digest in released()
    if not is_of_1_0 and (alters or installs):
        yield from stale_approval(digest, terms)
    elif is_of_1_0 and terms.harm:
        yield partial_approval("is of release 1.0, and says which risks were approved but not how much of each")
    elif request.installation_changes:
        yield partial_approval(f"is of release 1.0, so nobody has approved the writes of {INSTALLATION}")


def _placed(findings: list[Finding], desired: Desired) -> Iterator[Finding]:
    """With the place in the input where there is one, and without echoes of objects that were invalid."""
    places = {str(ref): place for ref, place in desired.places.items()}
    for finding in findings:
        if not is_echo(finding, desired.invalid):
            yield finding if finding.place else replace(finding, place=places.get(finding.subject, ""))


def _describe(assessment: Assessment, meter: Meter, findings: list[Finding], move: Move | None) -> Obj:
    request, transition = assessment.request, assessment.transition
    before, after = transition.before, transition.after
    soon = move.meanwhile if move else after
    evictions = [eviction for eviction in soon.evictions if eviction.victim not in before.victims]
    keys = differing(soon, meter.start, before) | soon.simulated_keys | {eviction.victim for eviction in evictions}
    keys -= bystanders(soon)
    described = [meter.described(eviction, before, soon) for eviction in (*evictions, *assessment.rollouts.evictions)]
    about_them = [finding for finding in findings if not keys.isdisjoint(finding.workloads)]
    return {
        "format": FORMAT,
        "owner": request.owner,
        "cluster": cluster_of(request.snapshot, request.intended, request.live),
        "changes": [change.as_data() for change in transition.changes],
        "installation_changes": [change.as_data() | {"step": change.step} for change in request.installation_changes],
        "skipped": sorted(str(ref_of(obj)) for obj in request.desired.skipped),
        "impact": outcome_of(soon, keys, described, about_them, unmodelled(transition)),
        "harm": meter.by_queue(findings, before),
        "move": move and move.data,
        "transfers": transfer_rows(request.desired.transfers, request.now),
        "quota": quota_rows(before, unpaused(soon) if move else after, request.desired.teams),
        "cohorts": cohort_rows(after),
        "capacity": capacity_rows(after),
        "topology": topology_rows(before, after),
    }


def _conclude(data: Obj, findings: list[Finding], request: Request, transition: Transition) -> list[Finding]:
    """Puts the findings and the verdict into the plan's data."""
    findings = gate.judged(findings, request.allow)
    doubts = doubts_of(transition, findings, data)
    data["findings"] = [finding.as_data() for finding in findings]
    status, summary = gate.verdict_of(findings, len(data["changes"]) + len(data["installation_changes"]), doubts)
    data["verdict"] = {"status": status, "summary": summary}
    return findings
