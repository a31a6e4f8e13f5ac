"""Playing changes and submissions through the model of Kueue, from one world to the next."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace

from ...module_utils._jobs.jobs import by_job, is_job, submit_all
from ...module_utils._jobs.kinds import has_ended
from ...module_utils._k8s.change import Change
from ...module_utils._k8s.kinds import Obj, Ref, labels_of, owners_of, pick, ref_of
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import is_controller
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.workload_reading import read_workloads
from .._scheduler.simulation import Eviction, Simulation
from .world import CONFIGURATION_KINDS, SimulatedJob, World


def world_of(snapshot: Snapshot, installation: Installation) -> World:
    """The cluster as it was read, before Kueue has had its next turn."""
    objects = [obj for kind in ("Namespace", *CONFIGURATION_KINDS) for obj in snapshot.of(kind).values()]
    world = World(snapshot, installation, Simulation(installation, objects, read_workloads(snapshot, installation)))
    if snapshot.served is not None:  # a cluster's job without a Workload is one that Kueue has not taken
        return world
    jobs = [obj for kind in snapshot.objects if kind != "Workload" for obj in _jobs_of(snapshot, kind)]
    if not jobs:
        return world
    # A file may hold jobs without their Workloads. They count as submitted, oldest first.
    rehearsal = Rehearsal(world)
    rehearsal.submit(sorted(jobs, key=lambda job: str(job["metadata"].get("creationTimestamp") or "")))
    made = rehearsal.world()
    unqueued = {key: job for key, job in made.jobs.items() if not job.submission.workloads}
    return World(snapshot, installation, made.simulation, unqueued)


class Rehearsal:
    def __init__(self, start: World) -> None:
        self._snapshot = start.snapshot
        self._installation = start.installation
        self._simulation = start.simulation.fork()
        self._jobs = dict(start.jobs)
        self._touched = set(start.touched)
        self._evictions: list[Eviction] = []
        self._loop = start.loop

    def world(self) -> World:
        """Ends the rehearsal."""
        return World(
            self._snapshot,
            self._installation,
            self._simulation,
            self._jobs,
            tuple(self._evictions),
            self._loop,
            frozenset(self._touched),
        )

    def settle(self) -> None:
        settled = self._simulation.settle()
        self._evictions += settled.evictions
        self._touched.update(settled.touched, (eviction.victim for eviction in settled.evictions))
        self._loop = tuple(settled.loop)

    def reconfigure(self, installation: Installation) -> None:
        if installation != self._installation:
            self._installation = installation
            self._simulation.reconfigure(installation)

    def write(self, changes: Collection[Change]) -> None:
        """All at once, but for queues that are stopped before they are deleted."""
        self.put([change.after for change in changes if change.after])
        if any(change.retires for change in changes):
            self.settle()
        if deleted := [change.ref for change in changes if not change.after]:
            self.delete(deleted)

    def put(self, objects: Collection[Obj]) -> None:
        """Creates the objects or replaces them whole."""
        self._snapshot = self._snapshot.changed(put=objects)
        self._simulation.apply(objects)
        if any(obj["kind"] in ("WorkloadPriorityClass", "PriorityClass", "Namespace") for obj in objects):
            # Kueue comes back to a job whose priority class was missing, or whose namespace had not opted in.
            for job in [job for job in self._jobs.values() if not job.submission.workloads]:
                self._enqueue(job.manifests)

    def delete(self, refs: Collection[Ref]) -> None:
        self._snapshot = self._snapshot.changed(removed=refs)
        self._simulation.delete(refs)
        if namespaces := {ref.name for ref in refs if ref.kind == "Namespace"}:
            keys = [*self._simulation.keys(), *self._jobs]
            self.end([key for key in keys if key.split("/")[1] in namespaces])

    def submit(self, manifests: Iterable[Obj]) -> list[Ref]:
        """Lets Kueue settle after each job. Returns those that were there already, which are left as they are."""
        present = []
        for job in by_job(manifests):
            if not self._enqueue(job):
                present.append(ref_of(job[0]))
            self.settle()
        return present

    def end(self, keys: Iterable[str]) -> None:
        for key in keys:
            if key in self._simulation.keys():  # noqa: SIM118
                self._simulation.remove(key)
            self._jobs.pop(key, None)

    def _enqueue(self, manifests: list[Obj]) -> bool:
        (submission,) = submit_all(manifests, self._snapshot, self._installation)
        present = self._simulation.keys()
        new = [workload for workload in submission.workloads if workload.key not in present]
        if not new and (submission.workloads or submission.key in present):
            return False
        for workload in new:
            self._simulation.submit(workload)
        job = self._jobs[submission.key] = SimulatedJob(manifests, replace(submission, workloads=tuple(new)))
        self._touched.update(job.keys)
        return True


def as_stored(change: Change) -> Change:
    """The change with its object as the cluster will hold it: a write keeps other labels, status and deletion."""
    if change.action != "update" or not change.before or not change.after:
        return change
    # Queues may select a namespace by its other labels.
    metadata = {**change.before["metadata"], "labels": labels_of(change.before) | labels_of(change.after)}
    return replace(change, after=change.after | {"metadata": metadata} | pick(change.before, "status"))


def _jobs_of(snapshot: Snapshot, kind: str) -> list[Obj]:
    """Those that have not ended, and that no other job made. Kueue's own Deployment is no job."""
    return [
        obj
        for obj in snapshot.of(kind).values()
        if is_job(obj)
        and not (kind == "Deployment" and is_controller(obj))
        and not owners_of(obj)
        and not has_ended(obj)
    ]
