"""Playing changes and submissions through the model of Kueue, from one world to the next."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import count, takewhile

from ...module_utils._jobs.ignored_labels import with_labels_of_their_jobs
from ...module_utils._jobs.jobs import Submission, by_job, is_job, submit_all
from ...module_utils._jobs.kinds import job_kind_of
from ...module_utils._jobs.status import has_ended, is_suspended
from ...module_utils._k8s.change import Change
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, Ref, condition_of, dig, owners_of, pick, ref_of
from ...module_utils._k8s.marks import marks_once_written
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.team_metadata import with_marks
from ...module_utils._kueue.controller import is_controller
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.pod_sets import PodRules
from ...module_utils._kueue.workload import Workload
from ...module_utils._kueue.workload_objects import AWAITS_PODS
from ...module_utils._kueue.workload_reading import read_workloads
from .._scheduler.blocking import SEQUENTIAL, BlockingSimulation
from .._scheduler.simulation import Eviction, Nodes, Pods
from .job_edits import JOB_EDITED, as_its_pods, edits_of, refusal_of, suspension_note
from .recharging import may_charge_otherwise, recharged
from .recounting import NO_MATCHING_WORKLOAD, recounted, with_requests_of
from .uptake import TakenOn, is_stopped_when_taken, jobs_taken_on
from .uptake_rules import Rules, as_running
from .work import Work
from .world import CONFIGURATION_KINDS, SimulatedJob, World


def world_of(snapshot: Snapshot, installation: Installation) -> World:
    """The cluster as it was read, before Kueue has had its next turn."""
    kinds = ("Namespace", "ProvisioningRequestConfig", *CONFIGURATION_KINDS)
    objects = [obj for kind in kinds for obj in snapshot.of(kind).values()]
    nodes = Nodes(snapshot.of("Node"), bool(snapshot.of("Node")) or _has_listed_nodes(snapshot))
    pods = Pods(snapshot.of("Pod"), not snapshot.lacks("Pod"), Work(snapshot).workload_of)
    workloads = with_labels_of_their_jobs(read_workloads(snapshot, installation), snapshot)
    simulation = BlockingSimulation(installation, objects, workloads, nodes, pods)
    world = World(snapshot, installation, simulation)
    # A cluster's job without a Workload is one that Kueue has not taken.
    with_jobs = snapshot.objects if snapshot.served is None else ()
    jobs = [obj for kind in with_jobs if kind != "Workload" for obj in _jobs_of(snapshot, kind)]
    if not jobs:
        simulation.watch_pods(nominated=_nominated(world) if installation.gang_scheduling == SEQUENTIAL else ())
        return world
    # A file may hold jobs without their Workloads. They count as submitted, oldest first.
    rehearsal = Rehearsal(world)
    rehearsal.submit(sorted(jobs, key=lambda job: str(job["metadata"].get("creationTimestamp") or "")))
    made = rehearsal.world()
    unqueued = {key: job for key, job in made.jobs.items() if not job.submission.workloads}
    started = (job.submission for job in made.jobs.values() if not is_suspended(job.manifests[0]))
    made.simulation.watch_pods(ready=[one.key for submission in started for one in submission.workloads])
    return World(snapshot, installation, made.simulation, unqueued)


def _nominated(world: World) -> list[str]:
    """The workloads at which Kueue has said that it waits for pods, the latest first."""
    conditions = {key: condition_of(obj, "QuotaReserved") or {} for key, obj in world.work.workloads.items()}
    waiting = [key for key, condition in conditions.items() if condition.get("reason") in AWAITS_PODS]
    return sorted(waiting, key=lambda key: str(conditions[key].get("lastTransitionTime")), reverse=True)


def _has_listed_nodes(snapshot: Snapshot) -> bool:
    return "Node" in (snapshot.served or ()) and "Node" not in snapshot.unreadable


def unstopped(world: World) -> World:
    """With every stop policy lifted, before Kueue has acted on that."""
    stopped = [world.snapshot.of(ref.kind)[ref] for ref in sorted(world.stopped)]
    if not stopped:
        return world
    rehearsal = Rehearsal(world)
    rehearsal.put([{**queue, "spec": {**queue["spec"], "stopPolicy": "None"}} for queue in stopped])
    return rehearsal.world()


class Rehearsal:
    def __init__(self, start: World) -> None:
        self._snapshot = start.snapshot
        self._installation = start.installation
        self._simulation = start.simulation.fork()
        self._jobs = dict(start.jobs)
        self._touched = set(start.touched)
        self._evictions: list[Eviction] = []
        self._loop = start.loop
        self._taken_on = dict(start.taken_on)
        self._work = start.work
        self._rules = Rules(start.snapshot, start.installation)  # by which Kueue last looked at the jobs
        self._restarts = False
        self._charged_by = start.snapshot, start.installation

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
            self._taken_on,
        )

    def foreseen(self) -> World:
        """Ends it too, with every eviction that `blockAdmission` only puts off."""
        evictions, once_ready = self._simulation.evictions_on_any_course(self._evictions)
        return replace(self.world(), evictions=tuple(evictions), once_ready=once_ready)

    def settle(self) -> None:
        self._recharge()
        if self._restarts or not self._rules.is_like(self._snapshot):
            self._take_on()
        settled = self._simulation.settle()
        self._evictions += settled.evictions
        self._touched.update(settled.touched, (eviction.victim for eviction in settled.evictions))
        self._loop = tuple(settled.loop)

    def reconfigure(self, installation: Installation, restarts: bool = False) -> None:
        """Other settings need a restart, at which Kueue tries all inadmissible workloads again and sees every job."""
        if installation == self._installation and not restarts:
            return
        self._rules = Rules(self._snapshot, as_running(self._snapshot, self._installation))
        self._installation, self._restarts = installation, True
        self._simulation.reconfigure(installation)

    def take_other_way(self) -> None:
        self._simulation.take_other_way()

    def park(self, queues: Iterable[str]) -> None:
        self._simulation.park(queues)

    def wake(self, queues: Iterable[str]) -> None:
        self._simulation.wake(queues)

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

    def delete(self, refs: Collection[Ref]) -> None:
        self._snapshot = self._snapshot.changed(removed=refs)
        self._simulation.delete(refs)
        if namespaces := {ref.name for ref in refs if ref.kind == "Namespace"}:
            keys = [*self._simulation.keys(), *self._jobs]
            self.end([key for key in keys if key.split("/")[1] in namespaces])

    def submit(self, manifests: Iterable[Obj]) -> list[Ref]:
        """Lets Kueue settle after each job. Returns those that were there already, for which it is an edit."""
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
            if (job := self._jobs.pop(key, None)) and (pods := _bound_pods(job.manifests)):
                self._simulation.delete(map(ref_of, pods))

    def add(self, workloads: Iterable[Workload]) -> None:
        for workload in workloads:
            self._simulation.submit(workload)

    def evict(self, keys: Iterable[str], reason: str) -> None:
        """They lose their quota, and are in no queue until they are added again."""
        for key in keys:
            self._evictions.append(Eviction(key, None, reason))
            self._simulation.remove(key)

    def _recharge(self) -> None:
        was, now = self._charged_by, (self._snapshot, self._installation)
        self._charged_by = now
        if may_charge_otherwise(was, now):
            self._charge_anew(PodRules.of(*was))

    def follow_limit_ranges(self, earlier: Snapshot) -> None:
        """Kueue works out the requests of waiting work again when a LimitRange of its namespace changes."""
        if earlier.of("LimitRange") != self._snapshot.of("LimitRange"):
            self._charge_anew(PodRules.of(earlier, self._installation))

    def _charge_anew(self, was: PodRules) -> None:
        workloads = map(self._simulation.workload, sorted(self._simulation.keys()))
        for workload in list(recharged(workloads, was, PodRules.of(self._snapshot, self._installation))):
            self._simulation.update(workload)

    def _take_on(self) -> None:
        before, after = self._rules, Rules(self._snapshot, self._installation)
        self._recount(before, after)
        for job in jobs_taken_on(self._work, before, after, self._restarts):
            keys = {job.submission.key, *(workload.key for workload in job.submission.workloads)}
            if job.submission.key not in self._jobs and self._simulation.keys().isdisjoint(keys):
                self._taken_on[job.submission.key] = job
                self.add(job.submission.workloads)
        for simulated in [each for each in self._jobs.values() if not each.submission.workloads]:
            self._look_again(simulated, before, after)
        self._rules, self._restarts = after, False

    def _recount(self, before: Rules, after: Rules) -> None:
        for recount in recounted(before, after):
            if recount.key in self._work.workloads and recount.key in self._simulation.keys():  # noqa: SIM118
                present = self._simulation.workload(recount.key)
                if present.admission:
                    self.evict([present.key], NO_MATCHING_WORKLOAD)
                    self.add([with_requests_of(recount, present)])
                else:
                    self._simulation.update(with_requests_of(recount, present))

    def _look_again(self, job: SimulatedJob, before: Rules, after: Rules) -> None:
        """At a simulated job that got no Workload."""
        key, first = job.submission.key, job.manifests[0]
        kind, namespace = job_kind_of(first), Ref("Namespace", "", ref_of(first).namespace)
        if not (kind and job.submission.ignored and before.snapshot.get(namespace)):
            self._enqueue(job.manifests)  # it was never made, or only makes others
        elif not (submission := after.submission_of(job.manifests)).ignored:
            if after.takes(first) and not after.leaves_to_an_owner(first, self._work):
                self._taken_on[key] = TakenOn(submission, is_stopped_when_taken(first))
                self._jobs[key] = SimulatedJob(job.manifests, submission)
                self.add(submission.workloads)
        elif submission.ignored != job.submission.ignored:
            self._jobs[key] = SimulatedJob(job.manifests, submission)

    def _enqueue(self, manifests: list[Obj]) -> bool:
        """Whether anything of the job is new."""
        job, known = manifests[0], self._simulation.keys()
        (whole,) = submit_all(manifests, self._snapshot, self._installation)
        rules = Rules(self._snapshot, self._installation)  # with the same LimitRanges, or those would pass for an edit
        submission, of_pods, stopped = as_its_pods(job, whole, known, rules, self._work)
        new = [workload for workload in submission.workloads if workload.key not in known]
        present = [*of_pods, *(one.key for one in submission.workloads if one.key in known)]
        present += [whole.key] * (whole.key in known and not whole.workloads)
        surplus = of_pods[len(whole.workloads) :] + self._surplus_replicas(whole)
        edited, notes = self._edit(job, submission) if present else ([], [])
        self.end(surplus)
        if stopped:
            self._recreate(stopped, new)
        else:
            self.add(new)
        if submission.ignored and (pods := _bound_pods(manifests)):
            self._simulation.apply(pods)
        if new or edited or notes or not present:
            # It keeps the Workload that it has, whatever a new job would get.
            kept = Submission(whole.key, findings=submission.findings) if present else submission
            changed = replace(kept, workloads=(*edited, *new), findings=(*kept.findings, *notes))
            self._jobs[whole.key] = SimulatedJob(manifests, changed)
            self._touched.update(self._jobs[whole.key].keys)
        return bool(new) or not present

    def _recreate(self, old: list[str], new: list[Workload]) -> None:
        """Work that waits may take the quota in between. An old pod is a loss only if no new one takes its place."""
        running = [key for key in old if self._simulation.workload(key).admission][: len(new)]
        self.end(old)
        self.settle()
        self.add(new)
        self.settle()
        started = sum(bool(self._simulation.workload(one.key).admission) for one in new)
        self._evictions += (Eviction(key, None, JOB_EDITED) for key in running[started:])

    def _surplus_replicas(self, wanted: Submission) -> list[str]:
        numbered = (f"{wanted.key}/{index}" for index in count(len(wanted.workloads)))
        is_queued = not (wanted.ignored or wanted.refused)
        return list(takewhile(self._simulation.keys().__contains__, numbered)) if is_queued else []

    def _edit(self, job: Obj, wanted: Submission) -> tuple[list[Workload], list[Finding]]:
        """Returns the Workloads that it concerns, and what is to be said of them."""
        simulation, key = self._simulation, wanted.key
        keys = [each for each in (key, *(one.key for one in wanted.workloads)) if each in simulation.keys()]  # noqa: SIM118
        present = {each: simulation.workload(each) for each in keys}
        edits = list(edits_of(job, wanted, present, self._work))
        for edit in edits:
            if edit.replaces:
                self.evict([edit.workload.key], JOB_EDITED)
                self.add([edit.workload])
            elif edit.workload != present[edit.workload.key]:
                simulation.update(edit.workload)
        notes = [note for edit in edits for note in edit.notes]
        notes += refusal_of(wanted, key) if key in present else ()
        if key in present and present[key].admission and is_suspended(job) and not any(one.replaces for one in edits):
            earlier = self._jobs[key].manifests[0] if key in self._jobs else self._snapshot.get(ref_of(job))
            if not is_suspended(earlier) if earlier else key in self._work.workloads:
                notes.append(suspension_note(key))
        concerned = [edit.workload.key for edit in edits] or [key] * bool(notes)
        return [simulation.workload(each) for each in concerned], notes


def as_stored(change: Change) -> Change:
    """The change with its object as the cluster will hold it: a write keeps other labels, status and deletion."""
    if change.action != "update" or not change.before or not change.after:
        return change
    # Queues may select a namespace by its other labels.
    after = change.after | pick(change.before, "metadata", "status")
    return replace(change, after=with_marks(after, marks_once_written(change.before, change.after)))


def _bound_pods(manifests: list[Obj]) -> list[Obj]:
    return [obj for obj in manifests if obj["kind"] == "Pod" and dig(obj, "spec", "nodeName")]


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
