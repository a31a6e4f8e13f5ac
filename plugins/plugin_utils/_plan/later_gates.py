"""The risks that a run's own first writes bring about for its later gates, so that the first plan has them too."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, dig, ref_of
from ...module_utils._k8s.merge_patch import patched
from ...module_utils._k8s.wording import listing
from .checks.table import risks_of
from .gate import further_risks
from .impact import Proposal, left_alone, restarts_kueue, transition_of
from .rehearsal import Rehearsal, as_stored
from .world import World


def risks_at_later_gates(proposal: Proposal, baseline: World) -> list[Finding]:
    proposal = replace(proposal, restarts=restarts_kueue(proposal, baseline))
    return _of_queues(proposal, baseline) + _of_deletions(proposal, baseline) + _of_taints(proposal, baseline)


def _of_queues(proposal: Proposal, baseline: World) -> list[Finding]:
    """site.yml restarts Kueue before it writes the queues, so what the new settings admit is running by then."""
    if not (proposal.restarts and proposal.installation_changes and proposal.changes):
        return []
    configured = _written(replace(proposal, upcoming=(), changes=()), baseline)
    rest = Proposal(proposal.installation, (), proposal.changes, proposal.stages, (), proposal.owner, now=proposal.now)
    risks = _to_work_started(rest, baseline, configured)
    return _led_by("Once Kueue's settings are in force and it has taken on more work", risks)


def _of_deletions(proposal: Proposal, baseline: World) -> list[Finding]:
    """A busy ClusterQueue is deleted when its work has ended. Until then it still lends its quota."""
    deletions = [change for change in proposal.changes if change.action == "delete"]
    queues = [change.ref.name for change in deletions if change.ref.kind == "ClusterQueue"]
    if not any(map(baseline.running.get, queues)):
        return []
    held = _written(replace(proposal, changes=[one for one in proposal.changes if one.action != "delete"]), baseline)
    busy = [queue for queue in queues if baseline.running.get(queue)]
    ended = {workload.key for queue in busy for workload in held.running.get(queue, ())}  # none after a drain
    rehearsal = Rehearsal(held)
    rehearsal.end(ended)
    emptied = rehearsal.world()
    settled = left_alone(emptied)
    stages = [stage for stage in proposal.stages if stage[0].change.action == "delete"]
    rest = Proposal(proposal.installation, (), deletions, stages, (), proposal.owner, now=proposal.now)
    # Waiting work may borrow the freed quota before the deletion, or come too late for it.
    risks = risks_of(transition_of(rest, settled, settled))
    risks += further_risks(risks_of(transition_of(rest, emptied, settled)), risks)
    # The snapshot still has the pods of the work that ended.
    gone = ended | held.victims
    of_others = [risk for risk in risks if not risk.workloads or not gone.issuperset(risk.workloads)]
    return _led_by(f"Once the work in {listing(busy)} has ended and the prune goes on", of_others)


def _of_taints(proposal: Proposal, baseline: World) -> list[Finding]:
    """site.yml taints after the settings and the queues, so what those admit is running by then."""
    changes_nodes = any(change.step == "nodes" for change in proposal.installation_changes)
    if not (changes_nodes and (proposal.restarts or (proposal.changes and baseline.pending))):
        return []
    untainted = [_with_taints_of(baseline, obj) for obj in proposal.upcoming]
    queued = _written(replace(proposal, upcoming=untainted), baseline)
    rest = Proposal(proposal.installation, proposal.upcoming, (), [], (), proposal.owner, now=proposal.now)
    return _led_by("Once the earlier steps have admitted more work", _to_work_started(rest, baseline, queued))


def _to_work_started(rest: Proposal, baseline: World, midway: World) -> list[Finding]:
    """The risks of the rest of a run to the work that its first writes got queued or admitted."""
    midway = left_alone(replace(midway, taken_on={}))
    started = {workload.key for workload in midway.reserving} - {workload.key for workload in baseline.reserving}
    started |= midway.workloads.keys() - baseline.workloads.keys()
    risks = risks_of(transition_of(rest, midway, midway)) if started else []
    return [risk for risk in risks if not started.isdisjoint(risk.workloads)]


def _written(proposal: Proposal, baseline: World) -> World:
    rehearsal = Rehearsal(baseline)
    rehearsal.reconfigure(proposal.installation, proposal.restarts)
    rehearsal.put(proposal.upcoming)
    rehearsal.write([as_stored(change) for change in proposal.changes])
    rehearsal.settle()
    return rehearsal.world()


def _with_taints_of(world: World, obj: Obj) -> Obj:
    taints = dig(world.snapshot.get(ref_of(obj)), "spec", "taints")
    return patched(obj, {"spec": {"taints": taints}}) if obj["kind"] == "Node" else obj


def _led_by(when: str, risks: list[Finding]) -> list[Finding]:
    return [replace(risk, message=f"{when}: {risk.message}") for risk in risks]
