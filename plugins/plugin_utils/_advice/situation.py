"""What the search starts from: who holds which quota, what may be taken, and what each goal asks for."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain

from ...module_utils._jobs.jobs import submit_all
from ...module_utils._k8s.capacity import is_accelerator
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._kueue.quotas import nominal_of
from ...module_utils._kueue.specs import FlavorResource
from ...module_utils._kueue.validation.scalars import text_of
from ...module_utils._kueue.workload import PodSet, Workload
from .._inputs.desired_state import Goals, PerGpu
from .._inputs.layout.transfers import pledged
from .._plan.assessment import Request, proposal_of
from .._plan.harm import Loss, Meter
from .._plan.impact import left_alone, transition_of
from .._plan.maintenance import under_maintenance
from .._plan.node_steps import StepError
from .._plan.pods.flavor_choices import FlavorChoices
from .._plan.rehearsal import world_of
from .._plan.what_if import one_job
from .._plan.world import World, charged_to, cohort_ref, queue_ref
from .._scheduler.requests import selects_labels, smallest_counts
from .nodes import in_no_quota
from .team_names import no_such_team

NO_QUOTA = Ref("", "", "")  # holds the GPUs that are in none, and the CPU and memory beside them
Slot = tuple[Ref, FlavorResource]  # one quota of a ClusterQueue or a Cohort
Demand = Counter[Slot]
Moves = tuple[tuple[Slot, int], ...]  # what each quota gains, sorted; a loss is negative
_MOST_DEMANDS = 12


class Situation:
    def __init__(self, request: Request, goals: Goals, layout: Obj) -> None:
        """Check `findings` before anything else is used."""
        desired = replace(request.desired, jobs=[*request.desired.jobs, *goals.jobs])
        self.request, self.goals = replace(request, desired=desired), goals
        self.start = world_of(request.snapshot, request.installation)
        self.baseline, self.meter = left_alone(self.start), Meter(self.start, request.now)
        self.proposal = proposal_of(self.request, self.baseline)
        self.unmoved = transition_of(self.proposal, self.start, self.baseline, at_once=True).after
        cohorts = (text_of(entry["name"]) or "" for entry in layout.get("cohorts") or ())
        # By the name that the layout has for it.
        self.holders = {queue_ref(name): team for name, team in desired.teams.items()}
        self.holders |= {cohort_ref(name): name for name in cohorts}
        self.findings: list[Finding] = []
        self.to_admit = self._to_admit()
        self.protected_teams = {one.name for one in goals.protected if "/" not in one.name and self._is_holder(*one)}
        self.protected = {key for one in goals.protected if "/" in one.name for key in self._workloads(*one)}

    @cached_property
    def untouched(self) -> World:
        """With the goals' jobs, and without what the layout would change."""
        if not self.proposal.changes:
            return self.unmoved
        proposal = replace(self.proposal, changes=[], stages=[])
        return transition_of(proposal, self.start, self.baseline, at_once=True).after

    @cached_property
    def nominal(self) -> dict[FlavorResource, dict[Ref, int]]:
        """Of the flavors that admit work, as the layout has it."""
        closed, nominal = under_maintenance(self.unmoved), dict[FlavorResource, dict[Ref, int]]()
        for ref in self.holders:
            for key, amount in nominal_of(self.request.desired.objects[ref]).items():
                if key[0] not in closed:
                    nominal.setdefault(key, {})[ref] = amount
        for key, amount in in_no_quota(self.unmoved):
            if key in nominal and amount > 0:
                nominal[key][NO_QUOTA] = amount
        return nominal

    @cached_property
    def guaranteed(self) -> dict[Slot, int]:
        queues, amounts = {team: ref for ref, team in self.holders.items() if ref.kind == "ClusterQueue"}, Demand()
        for guarantee in self.goals.guarantees:
            amounts |= Demand({(queues[guarantee.team], key): amount for key, amount in guarantee.amounts.items()})
        return dict(amounts)

    @cached_property
    def asking(self) -> set[Ref]:
        """The ClusterQueues whose goals these are."""
        return {ref for ref, _key in self.guaranteed} | set(map(self.queue_of, self.to_admit))

    @cached_property
    def wanted(self) -> set[Slot]:
        """The quotas that the goals could use."""
        return {*self.guaranteed, *(slot for demand in self.demands()[0] for slot in demand)}

    @cached_property
    def following(self) -> dict[FlavorResource, dict[Ref, PerGpu]]:
        """The quotas that follow their holder's GPUs, by the layout's `per_gpu`."""
        following: dict[FlavorResource, dict[Ref, PerGpu]] = {}
        for ref, of_holder in self.request.desired.per_gpu.items():
            for key in of_holder.keys() & self.nominal.keys():
                following.setdefault(key, {})[ref] = of_holder[key]
        return following

    def least(self, ref: Ref, key: FlavorResource) -> int:
        """The quota that the holder must end with."""
        name = self.holders.get(ref)
        for_transfers = self._pledged[name or "", key] if ref.kind == "ClusterQueue" else 0
        kept = self.nominal[key][ref] if name in self.protected_teams else for_transfers
        return max(kept, self.guaranteed.get((ref, key), 0))

    def usage(self, ref: Ref, key: FlavorResource) -> int:
        status = self.baseline.queues.get(ref.name) if ref.kind == "ClusterQueue" else None
        return status.usage.get(key, 0) if status else 0

    def tree_of(self, ref: Ref) -> Ref:
        return self.unmoved.trees.get(ref, ref)

    def free(self, key: FlavorResource) -> Counter[Ref]:
        """By cohort tree, the quota that nobody uses."""
        if key not in self._free:
            free = self._free[key] = Counter({NO_QUOTA: self.nominal[key].get(NO_QUOTA, 0)})
            for ref, spec in self.unmoved.quota_specs.items():
                if key in spec.quotas:
                    free[self.tree_of(ref)] += spec.quotas[key].nominal - self.usage(ref, key)
        return self._free[key]

    def candidates(self, name: str, key: FlavorResource) -> list[tuple[int, Loss]]:
        """What each workload of the queue holds and would lose, in the order in which Kueue takes victims."""
        if (name, key) not in self._candidates:
            running = (one for one in self.baseline.running.get(name, ()) if key in charged_to(one))
            in_order = sorted(
                running, key=lambda one: (one.priority, -one.admission.reserved_at if one.admission else 0)
            )
            self._candidates[name, key] = [
                (_held(one, key), self.meter.loss([one.key], self.baseline))
                for one in in_order
                if one.key not in self.protected
            ]
        return self._candidates[name, key]

    def demands(self, fewest_pods: bool = False) -> tuple[list[Demand], bool]:
        """What the waiting goals and what blocks them would be charged, by choice of flavors. And if those are all."""
        queues = sorted(set(map(self.queue_of, self.to_admit)))
        blocking = (one for ref in queues if self._is_strict(ref) for one in self._ahead(ref))
        waiting = (*blocking, *(self.unmoved.workloads.get(key) for key in self.to_admit))
        parts = [part for one in waiting if one and not self._runs(one) for part in self._choices(one, fewest_pods)]
        mixed = [Demand()]
        for part in parts:
            mixed = _first_distinct(demand + charge for demand in mixed for charge in part.values())
        # However many the choices are, each flavor is tried for all the work that it suits.
        uniform = (
            sum((part.get(name) or next(iter(part.values())) for part in parts), Demand())
            for name in dict.fromkeys(name for part in parts for name in part)
        )
        demands = _first_distinct(chain(uniform, mixed))
        return demands[:_MOST_DEMANDS], len(demands) <= _MOST_DEMANDS

    def backlog_before(self, ref: Ref) -> list[Workload]:
        """What would take new quota of this queue before its goals do. In a StrictFIFO one, that is in the demands."""
        return [] if self._is_strict(ref) else self._ahead(ref)

    def queue_of(self, key: str) -> Ref:
        return queue_ref((key in self.unmoved.workloads and self.unmoved.simulation.queue_of(key)) or "")

    def waiting_in(self, ref: Ref) -> list[Workload]:
        return [one for one in self._workloads_by_queue.get(ref, ()) if not self._runs(one)]

    def suits(self, name: str, pod_set: PodSet) -> bool:
        flavor = self.unmoved.flavors.get(name)
        is_selected = flavor is not None and selects_labels(pod_set, flavor.labels, flavor.labels)
        return is_selected and FlavorChoices(self.unmoved).is_tolerated((name,), pod_set)

    def _is_strict(self, ref: Ref) -> bool:
        return ref.name in self.unmoved.queue_specs and self.unmoved.queue_specs[ref.name].strict_fifo

    def _ahead(self, ref: Ref) -> list[Workload]:
        """A job that is yet to be submitted comes last."""
        world = self.unmoved
        waiting = self.waiting_in(ref)
        waiting.sort(key=lambda one: (one.key not in self.start.workloads, -one.priority, one.queued_at))
        last = max((index for index, one in enumerate(waiting) if one.key in self.to_admit), default=0)
        return [one for one in waiting[:last] if one.key not in self.to_admit and world.workloads[one.key].active]

    @cached_property
    def _workloads_by_queue(self) -> dict[Ref, list[Workload]]:
        by_queue: dict[Ref, list[Workload]] = {}
        for key, workload in self.unmoved.workloads.items():
            by_queue.setdefault(self.queue_of(key), []).append(workload)
        return by_queue

    @cached_property
    def _pledged(self) -> Counter[tuple[str, FlavorResource]]:
        return pledged(self.request.desired.transfers, self.request.now)

    @cached_property
    def _free(self) -> dict[FlavorResource, Counter[Ref]]:
        return {}

    @cached_property
    def _candidates(self) -> dict[tuple[str, FlavorResource], list[tuple[int, Loss]]]:
        return {}

    def _runs(self, workload: Workload) -> bool:
        running = self.baseline.workloads.get(workload.key)
        return bool(running and running.admission)

    def _choices(self, workload: Workload, fewest_pods: bool) -> Iterator[dict[str, Demand]]:
        """For each pod set and resource group, its charge in each flavor that suits it."""
        ref = self.queue_of(workload.key)
        spec = self.unmoved.queue_specs.get(ref.name)
        for least, pod_set in zip(smallest_counts(workload.pod_sets), workload.pod_sets, strict=True):
            count, requests = least if fewest_pods else pod_set.count, {**dict(pod_set.requests), "pods": 1}
            for group in spec.resource_groups if spec else ():
                asked = {name: count * requests[name] for name in group.resources if requests.get(name) and count}
                flavors = [name for name in group.flavors if self.suits(name, pod_set)] if asked else []
                movable = (name for name in flavors if all(ref in self.nominal.get((name, each), ()) for each in asked))
                if charges := {name: Demand({(ref, (name, each)): n for each, n in asked.items()}) for name in movable}:
                    yield charges

    def _to_admit(self) -> list[str]:
        submissions = submit_all(self.goals.jobs, self.unmoved.snapshot, self.unmoved.installation)
        self.findings += [finding for one in submissions for finding in one.findings if finding.severity == "error"]
        for key in (key for key, count in Counter(one.key for one in submissions).items() if count > 1):
            message, remedy = f"{key} is in the goals twice.", "Give each job a name of its own."
            self.findings.append(Finding("duplicate-object", "error", key, message, remedy, "goals"))
        keys = [key for one in submissions for key in [each.key for each in one.workloads] or [one.key]]
        return list(dict.fromkeys([*(key for one in self.goals.admit for key in self._workloads(*one)), *keys]))

    def _workloads(self, name: str, place: str) -> list[str]:
        try:
            return one_job(name, self.unmoved)
        except StepError as error:
            cause, remedy = error.args
            self.findings.append(Finding("invalid-value", "error", name, cause, remedy, place))
            return []

    def _is_holder(self, name: str, place: str) -> bool:
        if name not in self.holders.values():
            message, outsider = no_such_team(name, self.request, set(self.holders.values()))
            remedy = "Name a team of the layout, or a workload as namespace/name."
            if outsider:
                remedy = "Leave it out, since its quota is never cut. To protect its work, name each as namespace/name."
            self.findings.append(Finding("invalid-value", "error", "protect", message, remedy, place))
        return name in self.holders.values()


def moves_of(gains: Mapping[Slot, int]) -> Moves:
    return tuple(sorted((slot, gain) for slot, gain in gains.items() if gain))


def main_keys(keys: list[FlavorResource]) -> list[FlavorResource]:
    """Those whose division is searched: the GPUs, or else all. The others only follow."""
    return [key for key in keys if is_accelerator(key[1])] or keys


def _first_distinct(demands: Iterable[Demand]) -> list[Demand]:
    """One more than is tried, which shows that some are left out."""
    return list({frozenset(one.items()): one for one in demands}.values())[: _MOST_DEMANDS + 1]


def _held(workload: Workload, key: FlavorResource) -> int:
    pod_sets = workload.admission.pod_sets if workload.admission else ()
    return sum(one.usage.get(key[1], 0) for one in pod_sets if one.flavors.get(key[1]) == key[0])
