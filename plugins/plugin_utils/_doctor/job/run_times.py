"""How much longer admitted work will run: by its limits, or by how long earlier work ran."""

from __future__ import annotations

from bisect import bisect_right
from functools import cached_property
from statistics import median_low

from ....module_utils._jobs.status import deadline_of
from ....module_utils._k8s.kinds import dig
from ....module_utils._k8s.wording import counted, duration_text
from ....module_utils._kueue.validation.shapes import Reading
from ....module_utils._kueue.workload import Workload, job_of_key
from ....module_utils._kueue.workload_objects import pod_spec_of
from ..._inputs.history.records import SECOND, History, Work, finished_history
from ..._inputs.moments import MOMENT
from ..pods import admitted_at
from .inquiry import Inquiry

_FEWEST_RUNS = 3  # fewer say nothing of the next


def end_by_limit(inquiry: Inquiry, workload: Workload) -> int | None:
    left = left_by_limit(inquiry, workload, run_so_far(inquiry, workload)) if workload.admission else None
    return None if left is None else inquiry.now + left


def run_so_far(inquiry: Inquiry, workload: Workload) -> int:
    since = admitted_at(inquiry.case.workload_objects.get(workload.key, {}))
    return max(inquiry.now - since, 0) if since else 0


def left_by_limit(inquiry: Inquiry, workload: Workload, ran: int) -> int | None:
    obj, ref = inquiry.case.workload_objects.get(workload.key, {}), job_of_key(workload.key)
    snapshot, lefts = inquiry.case.snapshot, []
    if limit := dig(obj, "spec", "maximumExecutionTimeSeconds"):
        status = obj.get("status") or {}
        earlier = status.get("accumulatedPastExecutionTimeSeconds") or status.get(
            "accumulatedPastExexcutionTimeSeconds"
        )
        lefts.append(limit - (earlier or 0) - ran)
    if ref.kind == "Pod":
        limits = [deadline_of({"spec": pod_spec_of(one)}) for one in dig(obj, "spec", "podSets") or ()]
        lefts += [max(one["seconds"] for one in limits if one) - ran] if limits and all(limits) else []
    elif deadline := deadline_of(snapshot.get(ref) or {}) or snapshot.deadlines.get(str(ref)):
        # Nothing checks the status of a job in a file. Without a start, its admission stands in.
        started = MOMENT.read(deadline.get("started"), (), Reading()) if ran else None
        lefts.append(deadline["seconds"] - (inquiry.now - started if started else ran))
    return max(min(lefts), 0) if lefts else None


class Runs:
    """How long earlier work ran, by the history's file, or else by the finished Workloads that still exist."""

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._durations: dict[tuple[str, str], list[int]] = {}

    @cached_property
    def _finished(self) -> History:
        return finished_history(self._inquiry.case.snapshot, self._inquiry.case.installation)

    @property
    def has_any(self) -> bool:
        return bool(self._inquiry.history or self._finished.work)

    def left(self, workload: Workload, ran: int) -> int | None:
        """By the earlier runs that lasted longer than this one has so far."""
        durations = [] if self._inquiry.world.never_ends(workload.key) else self._durations_in(workload)
        longer = durations[bisect_right(durations, ran) :]
        usual = median_low(longer) - ran if len(longer) >= _FEWEST_RUNS else None
        return min(
            (one for one in (usual, left_by_limit(self._inquiry, workload, ran)) if one is not None), default=None
        )

    def waits(self, workload: Workload) -> str:
        history, queue = self._finished, (workload.namespace, workload.local_queue)
        pairs = zip(history.work, history.recorded_waits, strict=False)
        waits = [
            wait // SECOND for work, wait in pairs if (work.workload.namespace, work.workload.local_queue) == queue
        ]
        if len(waits) < _FEWEST_RUNS:
            return ""
        half = duration_text(median_low(waits))
        return f" Half of this queue's {counted(len(waits), 'finished job')} waited {half} or less."

    def _durations_in(self, workload: Workload) -> list[int]:
        address = workload.namespace, workload.local_queue
        if address not in self._durations:
            queue, history = self._inquiry.world.simulation.queue_of(workload.key) or "", self._inquiry.history
            earlier = self._finished.work if history is None else history
            self._durations[address] = sorted(
                one.duration // SECOND for one in earlier if _went_to(one, *address, queue)
            )
        return self._durations[address]


def _went_to(work: Work, namespace: str, local_queue: str, cluster_queue: str) -> bool:
    """A file may name only a team, which a layout makes the name of a namespace and the start of a ClusterQueue's."""
    its_namespace, its_queue, team = (
        work.workload.namespace.lower(),
        work.workload.local_queue.lower(),
        work.team.lower(),
    )
    return (
        its_namespace in ("", namespace)
        and its_queue in ("", local_queue, f"{namespace}/{local_queue}", cluster_queue)
        and (bool(its_namespace) or team in ("", namespace, cluster_queue, cluster_queue.removesuffix("-cq")))
    )
