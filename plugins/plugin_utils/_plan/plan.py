"""The plan: a pure function of a snapshot and of what is wanted."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, ref_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.installation import Installation
from ...module_utils._migration.outlook import Outlook
from .._inputs.desired_state import Desired, Guard, Scenario, Unwritten
from . import gate
from .approval import INSTALLATION, Goal, Harm, Terms, partial_approval, stale_approval
from .changes import Retirement, changes_for, deletions, owned
from .checks.lost_nodes import work_on_lost_nodes
from .checks.table import of_plan, risks_of
from .checks.unjudged import unjudged_manifests
from .cohort_depth import too_deep
from .doubts import doubts_of
from .estimates import unmodelled
from .harm import Meter
from .impact import Proposal, left_alone, transition_of
from .later_gates import risks_at_later_gates
from .outcome import cluster_of, differing, outcome_of
from .quota_table import capacity_rows, cohort_rows, quota_rows
from .rehearsal import world_of
from .released_digests import is_released, released_digests
from .topology_table import topology_rows
from .verification import queues_to_verify
from .what_if import play
from .world import Transition, Uninstalled, World
from .write_order import in_order, in_stages

FORMAT = 1


@dataclass(frozen=True)
class Request:
    snapshot: Snapshot
    installation: Installation  # as it is
    intended: Installation  # as it will be
    desired: Desired
    upcoming: Sequence[Obj] = ()  # Nodes and the like, as others will have written them
    unwritten: Unwritten = field(default_factory=Unwritten)  # manifests that others apply
    scenarios: Sequence[Scenario] = ()
    guards: Sequence[Guard] = ()
    findings: Sequence[Finding] = ()  # about the rest of the input
    owner: str = "default"
    prune: bool = False
    retire: Retirement = "wait"
    allow: Collection[str] = ()
    approved_digest: str | None = None
    installation_changes: Sequence[Change] = ()  # `intended` and `upcoming` have their effects already
    installation_goal: object = None  # the options that those come from
    restarts: bool = False
    uninstalled: Uninstalled | None = None
    migration: Outlook | None = None
    needs_sight: bool = True  # whether what cannot be read is a risk, or only makes the plan an estimate
    live: bool = False
    now: int = 0  # seconds since the epoch


@dataclass(frozen=True)
class Plan:
    data: Obj
    findings: list[Finding]
    changes: list[Change]
    writes: list[Obj]  # for the objects module
    verify: list[Ref]
    terms: Terms
    released_digests: list[str]

    def obstacles(self, applying: bool) -> list[Finding]:
        """What fails the task."""
        return [
            finding
            for finding in self.findings
            if finding.severity == "error" or (applying and finding.severity == "risk" and not finding.allowed)
        ]


def make_plan(request: Request) -> Plan:
    request = _within_depth(request)
    of_input = [*request.findings, *request.desired.findings, *_empty_input(request)]
    valid = not any(finding.severity == "error" for finding in of_input)
    start = world_of(request.snapshot, request.installation)
    baseline = left_alone(start)
    changes = _changes(request, baseline, may_prune=valid)
    stages = in_stages(changes, baseline)
    changes = in_order(changes, stages)
    proposal = Proposal(
        request.intended,
        request.upcoming,
        changes,
        stages,
        request.desired.jobs,
        request.owner,
        request.installation_changes,
        request.restarts,
        request.now,
    )
    transition = transition_of(_with_unwritten(proposal, request.unwritten), start, baseline)
    if request.uninstalled:
        transition = replace(transition, uninstalled=request.uninstalled)
    if request.migration:
        transition = replace(transition, migration=request.migration)
    meter = Meter(start, request.now)
    played = [play(scenario, meter, transition.after) for scenario in request.scenarios]

    of_change = of_plan(transition) + list(unjudged_manifests(request.unwritten.changes, transition))
    of_change += (replace(one, old=True) for one in work_on_lost_nodes(start, baseline))
    for variant in _variants(proposal, request.installation, request.unwritten):
        of_change += gate.further_risks(risks_of(transition_of(variant, start, baseline)), of_change)
    later = gate.further_risks(risks_at_later_gates(proposal, baseline), of_change)
    if not request.needs_sight:
        of_change = [
            replace(one, severity="warning") if one.code == "incomplete-snapshot" else one for one in of_change
        ]
    findings = [*of_input, *_placed(of_change, request.desired), *gate.unknown_allowances(request.allow)]
    # With part of the input missing, a failed expectation says nothing new.
    findings += [error for scenario in played for error in scenario.findings if valid]
    known_to_1_0, findings = findings, [*findings, *_placed(later, request.desired)]
    data = _describe(request, meter, transition, findings) | {"what_if": [scenario.data for scenario in played]}
    terms = _terms(request, meter, transition, findings)
    released = released_digests(terms.cluster, transition, known_to_1_0, request.allow)
    data["digest"] = terms.digest
    _conclude(data, findings, request, transition)
    late = list(gate.broken_guards(request.guards if valid else (), data))
    late += _unapproved(request, terms, released)
    findings = _conclude(data, findings + late, request, transition)
    writes = [write.as_data(number) for number, stage in enumerate(stages) for write in stage]
    return Plan(data, findings, changes, writes, queues_to_verify(request.desired.objects, transition), terms, released)


def _terms(request: Request, meter: Meter, transition: Transition, findings: list[Finding]) -> Terms:
    harm = {}
    for entry, risks in gate.risks_by_entry(findings).items():
        loss = meter.loss((key for risk in risks for key in risk.workloads), transition.before, transition.after)
        # Sorted, so that the greatest amount of each part counts.
        harm[entry] = Harm(loss, dict(sorted(part for risk in risks for part in risk.extent.items())))
    objects = sorted(request.desired.objects.items())
    goal = Goal([objects, request.prune and request.retire], request.installation_goal)
    cluster = request.snapshot.cluster_id or request.snapshot.server
    return Terms(cluster, request.owner, goal, transition.changes, request.installation_changes, harm, request.now)


def _unapproved(request: Request, terms: Terms, released: list[str]) -> Iterator[Finding]:
    """A plan that alters nothing needs no approval, so that a job can be launched again for the rest of a fleet."""
    digest = request.approved_digest
    if digest is None:
        return
    # An upgrade took no digest in release 1.0, so one that is left in an inventory must not stop it.
    reschedules = request.needs_sight and request.intended.decides_unlike(request.installation)
    alters = terms.changes or request.upcoming or reschedules
    # A digest of release 1.0 knows the installation's writes only by their risks.
    installs = request.installation_changes and (terms.harm or not is_released(digest))
    if digest not in released and (alters or installs):
        yield from stale_approval(digest, terms)
    elif digest in released and terms.harm:
        yield partial_approval("is of release 1.0, and says which risks were approved but not how much of each")
    elif request.installation_changes:
        yield partial_approval(f"is of release 1.0, so nobody has approved the writes of {INSTALLATION}")


def _with_unwritten(proposal: Proposal, unwritten: Unwritten) -> Proposal:
    installation = replace(proposal.installation, **unwritten.settings)
    upcoming, restarts = [*proposal.upcoming, *unwritten.objects], proposal.restarts or unwritten.restarts
    return replace(proposal, installation=installation, upcoming=upcoming, restarts=restarts)


def _variants(proposal: Proposal, installation: Installation, unwritten: Unwritten) -> Iterator[Proposal]:
    """The plan writes neither jobs nor Kueue's settings, so its changes must be safe without those too."""
    if unwritten.settings or unwritten.objects:
        yield proposal
    if proposal.changes and proposal.jobs:
        yield replace(proposal, jobs=())
    intended = proposal.installation
    if proposal.changes and (intended.decides_unlike(installation) or intended.version != installation.version):
        yield replace(proposal, jobs=(), installation=installation)


def _within_depth(request: Request) -> Request:
    """The request as it is, or one that holds the refusal and nothing to simulate."""
    snapshot, desired, source = request.snapshot, request.desired, "cluster" if request.live else "snapshot"
    cohorts = [obj for ref, obj in desired.objects.items() if ref.kind == "Cohort"]
    refusal = too_deep(snapshot, source) or too_deep(snapshot.changed(put=cohorts), source, desired.places)
    if not refusal:
        return request
    nothing = Desired(findings=[*desired.findings, *refusal])
    emptied = replace(snapshot, objects={})
    return replace(request, snapshot=emptied, desired=nothing, upcoming=(), scenarios=(), approved_digest=None)


def _empty_input(request: Request) -> Iterator[Finding]:
    if request.prune and not (request.desired.objects or request.desired.findings):
        message = f'The input has no objects, so `prune` would delete all that the owner "{request.owner}" has.'
        yield Finding("empty-input", "error", "prune", message, "Give a layout or manifests.", "prune")


def _changes(request: Request, baseline: World, may_prune: bool) -> list[Change]:
    wanted = request.desired.objects
    objects = (owned(obj, request.snapshot, request.owner) for obj in wanted.values())
    changes = changes_for(objects, request.snapshot, request.installation.version)
    if request.prune and may_prune:
        changes += deletions(wanted, request.snapshot, request.owner, baseline.running, request.retire)
    return changes


def _placed(findings: list[Finding], desired: Desired) -> Iterator[Finding]:
    """With the place in the input where there is one, and without echoes of objects that were invalid."""
    places = {str(ref): place for ref, place in desired.places.items()}
    invalid = {ref.name for ref in desired.invalid}
    for finding in findings:
        if finding.code.startswith("missing-") and finding.extent and finding.extent.keys() <= invalid:
            continue
        yield finding if finding.place else replace(finding, place=places.get(finding.subject, ""))


def _describe(request: Request, meter: Meter, transition: Transition, findings: list[Finding]) -> Obj:
    before, after = transition.before, transition.after
    evictions = [eviction for eviction in after.evictions if eviction.victim not in before.victims]
    keys = differing(after, meter.start, before) | after.simulated_keys | {eviction.victim for eviction in evictions}
    described = [meter.described(eviction, before, after) for eviction in evictions]
    about_them = [finding for finding in findings if not keys.isdisjoint(finding.workloads)]
    return {
        "format": FORMAT,
        "owner": request.owner,
        "cluster": cluster_of(request.snapshot, request.intended, request.live),
        "changes": [change.as_data() for change in transition.changes],
        "installation_changes": [change.as_data() | {"step": change.step} for change in request.installation_changes],
        "skipped": sorted(str(ref_of(obj)) for obj in request.desired.skipped),
        "impact": outcome_of(after, keys, described, about_them, unmodelled(transition)),
        "harm": meter.by_queue(findings, before),
        "quota": quota_rows(before, after, request.desired.teams),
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
