"""`blockAdmission`: nobody knows when pods will be ready, so the cluster is followed along two courses."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.workload import Workload
from .decisions import decision_of
from .flavor_assigner import FIT, assign_flavors
from .simulation import Eviction, Settled, Simulation

SEQUENTIAL = "Sequential"


class BlockingSimulation(Simulation):
    """In itself, pods are ready as soon as they are admitted. In `present`, none becomes ready any more."""

    present: Simulation | None = None  # only while admission is blocked by unready pods
    _victims: frozenset[str] = frozenset()  # all that were named so far, on any course
    _evicted_at_present: tuple[Eviction, ...] = ()  # since the last fork

    def watch_pods(self, ready: Collection[str] = (), nominated: Collection[str] = ()) -> None:
        """From now on. Beside those that say so, these are `ready`. The scheduler stands still at the `nominated`."""
        state = self._changing()
        if state.installation.gang_scheduling != SEQUENTIAL:
            self.present = None
            return
        for name, head in [state.queued[key] for key in nominated if key in state.queued][:1]:
            queue = state.queues[name]
            assignment = None if queue.inactive else assign_flavors(queue, head, state.workloads[head.key].pod_sets, ())
            if assignment and assignment.mode == FIT:
                state.held = (decision_of(state, queue, head, assignment),)
        self.present = Simulation(state.installation, (), ())
        present = self.present._state = state.fork()
        present.waits_for_pods = True
        for key in ready:
            if admission := present.workloads[key].admission:
                present.workloads[key] = replace(present.workloads[key], admission=replace(admission, pods_ready=True))

    def evictions_on_any_course(self, own: Sequence[Eviction]) -> tuple[list[Eviction], frozenset[str]]:
        """Those since the last fork, and the victims among them that run on until some pods are ready.

        Pods may also be ready only now, when more work waits than if they had been prompt.
        """
        if self.present is None:
            return list(own), frozenset()
        at_present = {one.victim for one in self._evicted_at_present}
        later = [one for one in own if one.victim not in at_present]
        if self.present._state.held:
            late = self.present.fork()
            late._state.waits_for_pods = False
            late._state.to_schedule.update(late._state.queues)
            running = (one for one in late.settle().evictions if one.victim in self.present._state.reserving)
            later += {one.victim: one for one in running if one.victim not in self._victims | at_present}.values()
        self._victims |= {one.victim for one in later}
        return [*self._evicted_at_present, *later], frozenset(one.victim for one in later)

    def with_prompt_pods(self) -> BlockingSimulation:
        """A fork that follows only its own course."""
        twin = super().fork()
        twin.present = None
        return twin

    def fork(self) -> BlockingSimulation:
        twin = super().fork()
        twin.present, twin._evicted_at_present = self.present and self.present.fork(), ()
        return twin

    def reconfigure(self, installation: Installation) -> None:
        was_watched = self._state.installation.gang_scheduling != "None"
        super().reconfigure(installation)
        if self.present and installation.gang_scheduling == SEQUENTIAL:
            self.present.reconfigure(installation)
        elif installation.gang_scheduling == SEQUENTIAL and not was_watched:
            # Kueue had not looked at the pods of running work, and will find them ready.
            workloads = self._state.workloads.values()
            self.watch_pods([one.key for one in workloads if one.admission and one.admission.checks_passed])
        else:
            self.watch_pods()

    def settle(self) -> Settled:
        settled = super().settle()
        if self.present:
            self._evicted_at_present += tuple(self.present.settle().evictions)
            self._victims |= {one.victim for one in settled.evictions}
        return settled

    def apply(self, objects: Iterable[Obj]) -> None:
        objects = list(objects)
        super().apply(objects)
        if self.present:
            self.present.apply(objects)

    def delete(self, refs: Iterable[Ref]) -> None:
        refs = list(refs)
        super().delete(refs)
        if self.present:
            self.present.delete(refs)

    def submit(self, workload: Workload) -> None:
        super().submit(workload)
        if self.present:
            self.present.submit(workload)

    def update(self, workload: Workload) -> None:
        super().update(workload)
        if self.present:
            self.present.update(replace(workload, admission=self.present.workload(workload.key).admission))

    def park(self, queues: Iterable[str]) -> None:
        queues = list(queues)
        super().park(queues)
        if self.present:
            self.present.park(queues)

    def wake(self, queues: Iterable[str]) -> None:
        queues = list(queues)
        super().wake(queues)
        if self.present:
            self.present.wake(queues)

    def remove(self, key: str) -> None:
        super().remove(key)
        if self.present:
            self.present.remove(key)
