"""What deleting a busy ClusterQueue does once its work has ended. Until then it still lends its quota."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.wording import listing
from .checks.table import risks_of
from .gate import further_risks
from .impact import Proposal, left_alone, transition_of
from .rehearsal import Rehearsal, as_stored
from .world import World


def risks_after_the_wait(proposal: Proposal, baseline: World) -> list[Finding]:
    """Those that the gate will find when it plans the deletions again."""
    deletions = [change for change in proposal.changes if change.action == "delete"]
    queues = [change.ref.name for change in deletions if change.ref.kind == "ClusterQueue"]
    if not any(map(baseline.running.get, queues)):
        return []
    rehearsal = Rehearsal(baseline)
    rehearsal.reconfigure(proposal.installation, proposal.restarts)
    rehearsal.put(proposal.upcoming)
    rehearsal.write([as_stored(change) for change in proposal.changes if change.action != "delete"])
    rehearsal.settle()
    held = rehearsal.world()
    ended = {workload.key for queue in queues for workload in held.running.get(queue, ())}
    if not ended:  # a drain, which the plan itself plays to its end
        return []
    rehearsal = Rehearsal(held)
    rehearsal.end(ended)
    emptied = rehearsal.world()
    settled = left_alone(emptied)
    stages = [stage for stage in proposal.stages if stage[0].change.action == "delete"]
    rest = Proposal(proposal.installation, (), deletions, stages, (), proposal.owner, now=proposal.now)
    # Waiting work may borrow the freed quota before the deletion, or come too late for it.
    risks = risks_of(transition_of(rest, settled, settled))
    risks += further_risks(risks_of(transition_of(rest, emptied, settled)), risks)
    when = f"Once the work in {listing(filter(held.running.get, queues))} has ended and the prune goes on:"
    # The snapshot still has the pods of the work that ended.
    return [replace(risk, message=f"{when} {risk.message}") for risk in risks if ended.isdisjoint(risk.workloads)]
