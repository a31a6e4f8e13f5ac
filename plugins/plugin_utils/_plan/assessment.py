"""What is asked of a plan, and the change rehearsed and checked, before it has a verdict."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import option_text
from ...module_utils._kueue.installation import Installation
from ...module_utils._migration.outlook import Outlook
from .._inputs.desired_state import Desired, Guard, Scenario, Unwritten
from . import gate
from .changes import Retirement, changes_for, deletions, owned, prunable, teams_pruned
from .checks.leftovers import left_over
from .checks.lost_nodes import work_on_lost_nodes
from .checks.rollouts import RolloutHarm, harm_of_rollouts
from .checks.table import of_plan, risks_of
from .checks.unjudged import unjudged_manifests
from .cohort_depth import too_deep
from .impact import Proposal, left_alone, transition_of
from .later_gates import risks_at_later_gates
from .rehearsal import world_of
from .world import Transition, Uninstalled, World
from .write_order import Write, in_order, in_stages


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
    gradual: bool = False


@dataclass(frozen=True)
class Assessment:
    request: Request
    start: World  # as it was read
    transition: Transition
    stages: list[list[Write]]
    of_input: list[Finding]
    of_change: list[Finding]
    at_later_gates: list[Finding]
    rollouts: RolloutHarm  # its findings are in `of_change` too

    @property
    def is_valid(self) -> bool:
        return not any(finding.severity == "error" for finding in self.of_input)

    @property
    def risks(self) -> list[Finding]:
        return [finding for finding in (*self.of_change, *self.at_later_gates) if finding.severity == "risk"]

    @property
    def writes(self) -> list[Obj]:
        """For the objects module."""
        return [write.as_data(number) for number, stage in enumerate(self.stages) for write in stage]


def assess(request: Request, known: tuple[World, World] | None = None) -> Assessment:
    """`known` is the request's cluster as it was read and as it is left alone, where the caller has those."""
    request = within_depth(request)
    of_input = [*request.findings, *request.desired.findings, *_empty_input(request)]
    start = known[0] if known else world_of(request.snapshot, request.installation)
    baseline = known[1] if known else left_alone(start)
    is_valid = not any(one.severity == "error" for one in of_input)
    if is_valid and not request.prune:
        of_input += left_over(request.desired, start, request.owner)
    proposal = proposal_of(request, baseline, may_prune=is_valid)
    transition = transition_of(_with_unwritten(proposal, request.unwritten), start, baseline)
    if request.uninstalled:
        transition = replace(transition, uninstalled=request.uninstalled)
    if request.migration:
        transition = replace(transition, migration=request.migration)

    of_change = of_plan(transition) + list(unjudged_manifests(request.unwritten.changes, transition))
    of_change += (replace(one, old=True) for one in work_on_lost_nodes(start, baseline))
    rollouts = harm_of_rollouts(request.desired.jobs, transition)
    of_change += rollouts.findings
    for variant in _variants(proposal, request.installation, request.unwritten):
        of_change += gate.further_risks(risks_of(transition_of(variant, start, baseline)), of_change)
    later = gate.further_risks(risks_at_later_gates(proposal, baseline), of_change)
    if not request.needs_sight:
        of_change = [
            replace(one, severity="warning") if one.code == "incomplete-snapshot" else one for one in of_change
        ]
    return Assessment(request, start, transition, proposal.stages, of_input, of_change, later, rollouts)


def proposal_of(request: Request, baseline: World, may_prune: bool = True) -> Proposal:
    changes = changes_of(request, baseline.running, may_prune)
    stages = in_stages(changes, baseline)
    return Proposal(
        request.intended,
        request.upcoming,
        in_order(changes, stages),
        stages,
        request.desired.jobs,
        request.owner,
        request.installation_changes,
        request.restarts,
        request.now,
    )


def changes_of(request: Request, busy_queues: Collection[str], may_prune: bool = True) -> list[Change]:
    snapshot, desired = request.snapshot, request.desired
    objects = (
        obj if ref in desired.as_they_were else owned(obj, snapshot, request.owner)
        for ref, obj in desired.objects.items()
    )
    unwanted = prunable(desired.objects, snapshot, request.owner) if request.prune else sorted(desired.removals)
    pruned = deletions(unwanted, snapshot, busy_queues, request.retire) if may_prune else []
    deleted = [one.ref for one in pruned if one.action == "delete"]
    leaving = teams_pruned(deleted, snapshot, request.owner if request.prune and may_prune else None)
    teams = {*desired.teams, *leaving}
    return changes_for(objects, snapshot, request.installation.version, teams, desired.as_they_were) + pruned


def within_depth(request: Request) -> Request:
    """The request as it is, or one that holds the refusal and nothing to simulate."""
    snapshot, desired, source = request.snapshot, request.desired, "cluster" if request.live else "snapshot"
    cohorts = [obj for ref, obj in desired.objects.items() if ref.kind == "Cohort"]
    refusal = too_deep(snapshot, source) or too_deep(snapshot.changed(put=cohorts), source, desired.places)
    if not refusal:
        return request
    nothing = Desired(findings=[*desired.findings, *refusal])
    emptied = replace(snapshot, objects={})
    return replace(request, snapshot=emptied, desired=nothing, upcoming=(), scenarios=(), approved_digest=None)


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


def _empty_input(request: Request) -> Iterator[Finding]:
    desired = request.desired
    has_errors = desired.invalid or any(finding.severity == "error" for finding in desired.findings)
    if request.prune and not (desired.objects or has_errors):
        prune = option_text("prune")
        message = f'The input has no objects, so {prune} would delete all that the owner "{request.owner}" has.'
        yield Finding("empty-input", "error", "prune", message, "Give a layout or manifests.", "prune")
