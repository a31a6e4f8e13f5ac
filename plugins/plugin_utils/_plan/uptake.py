"""What Kueue does with the jobs and pods that a cluster has already: which it takes on, and which it lets go."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils._jobs.endings import has_ended
from ...module_utils._jobs.intake import DEFAULT_LOCAL_QUEUE, takes_on
from ...module_utils._jobs.jobs import Submission, by_job, submit
from ...module_utils._jobs.kinds import JOB_KINDS, is_suspended, job_kind_of
from ...module_utils._k8s.kinds import (
    KUEUE_GROUP,
    NAMESPACE_NAME_LABEL,
    QUEUE_LABEL,
    Obj,
    Ref,
    annotations_of,
    controlling_owner,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ...module_utils._k8s.selectors import selects
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import is_controller
from ...module_utils._kueue.frameworks import FRAMEWORKS
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.priorities import POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS
from ...module_utils._kueue.releases import features_of
from ...module_utils._kueue.workload import Workload
from .work import Work

_GATED_BY_KUEUE = f"{KUEUE_GROUP}/managed"
_GATED_BY_PARENT = f"{KUEUE_GROUP}/pod-suspending-parent"
_ADMISSION_GATE = {"name": f"{KUEUE_GROUP}/admission"}
_DECIDING_KINDS = ("Namespace", "LocalQueue", WORKLOAD_PRIORITY_CLASS, POD_PRIORITY_CLASS)


@dataclass(frozen=True)
class TakenOn:
    """A job that was there without a Workload."""

    submission: Submission
    is_stopped: bool  # it ran, and Kueue suspends it


@dataclass(frozen=True)
class Rules:
    """All that decides which jobs get a Workload, at one moment."""

    snapshot: Snapshot
    installation: Installation

    @cached_property
    def managed(self) -> frozenset[str]:
        """The namespaces that have opted in."""
        selector = self.installation.managed_namespaces
        labels = {name: labels_of(obj) for name, obj in self.snapshot.named("Namespace").items()}
        return frozenset(name for name in labels if selects(selector, labels[name] | {NAMESPACE_NAME_LABEL: name}))

    @cached_property
    def defaulting(self) -> frozenset[str]:
        """The namespaces in which a new job or pod that names no queue gets the LocalQueue `default`."""
        if not features_of(self.installation.version).local_queue_defaulting:
            return frozenset()
        return self.managed & {ref.namespace for ref in self._default_queues}

    @cached_property
    def classes(self) -> frozenset[Ref]:
        return frozenset((*self.snapshot.of(WORKLOAD_PRIORITY_CLASS), *self.snapshot.of(POD_PRIORITY_CLASS)))

    @cached_property
    def frameworks(self) -> frozenset[str]:
        given = self.installation.frameworks
        return frozenset(FRAMEWORKS if given is None else given)

    @cached_property
    def implies_pods(self) -> bool:
        """The framework Pod is on only for others' sake. Its webhook gates any pod, and only theirs are released."""
        is_needed = any(FRAMEWORKS[name].needs_pod for name in self.frameworks & FRAMEWORKS.keys())
        is_listed = "Pod" in self.frameworks
        return is_needed and not is_listed and features_of(self.installation.version).pod_framework_is_implied

    def changed_namespaces(self, earlier: Rules) -> Collection[str]:
        """Those that were there, and in which Kueue may now take on something that it did not."""
        known = earlier.snapshot.named("Namespace").keys()
        if self.installation != earlier.installation or self.classes - earlier.classes:
            return known
        return known & ((self.managed ^ earlier.managed) | (self.defaulting - earlier.defaulting))

    def takes(self, job: Obj) -> bool:
        """Of one that exists. A webhook marks the pods that are Kueue's, and does so only when they are made."""
        if job["kind"] == "Pod" and (_GATED_BY_KUEUE not in labels_of(job) or self._never_releases(job)):
            return False
        return takes_on(_by_itself(job), self._without_defaults, self._with_implied)

    def gates_pods_of(self, job: Obj) -> bool:
        """Some sets are charged in any namespace, but no webhook holds their pods back there."""
        return ref_of(job).namespace in self.managed and self.takes(job)

    def takes_new(self, job: Obj) -> bool:
        return takes_on(_by_itself(job), self.snapshot, self._with_implied)

    def submission_of(self, job: list[Obj]) -> Submission:
        """Of one that exists."""
        first, *others = map(_by_itself, job)
        return submit(first, self._without_defaults, self._with_implied, *others)

    def submission_of_new(self, job: Obj) -> Submission:
        if job["kind"] == "Pod" and self._never_releases(job):
            why = "Without the framework Pod, Kueue gates such a pod and never releases it. Add that framework."
            return Submission(str(ref_of(job)), refused=("FrameworkDisabled", why))
        return submit(_by_itself(job), self.snapshot, self._with_implied)

    def queues_successor(self, pod: Obj, work: Work) -> bool:
        """Whether this pod runs outside the queues, and one that replaces it is queued by itself."""
        is_outside = _GATED_BY_KUEUE not in labels_of(pod) and controlling_owner(pod) and not is_terminating(pod)
        return bool(is_outside) and not self.leaves_to_an_owner(pod, work) and self.takes_new(pod)

    def leaves_to_an_owner(self, obj: Obj, work: Work) -> bool:
        """Whether Kueue queues one of its owners as a whole. A snapshot has only the Workload of a job that has one."""
        for ref in () if _has_namesake_owner(obj) else work.owners(obj)[1:]:
            if ref.kind in JOB_KINDS and JOB_KINDS[ref.kind].framework in self.frameworks:
                owner = self.snapshot.get(ref)
                if owner is None or self.takes(owner):
                    return True
        return False

    def is_like(self, snapshot: Snapshot) -> bool:
        """Cheap, as a snapshot shares the kinds that a change leaves alone."""
        return all(snapshot.objects.get(kind) is self.snapshot.objects.get(kind) for kind in _DECIDING_KINDS)

    def why_let_go(self, kind: str, workload: Workload) -> str:
        """Why no controller of Kueue's looks after this Workload's job, as a clause. Empty if one does."""
        features = features_of(self.installation.version)
        framework = JOB_KINDS[kind].framework
        is_implied = framework == "Pod" and self.implies_pods and self._may_have_a_parent(workload)
        if framework not in self.frameworks and not is_implied:
            return f"the framework {framework} is off"
        if not (workload.local_queue or self.installation.manage_jobs_without_queue_name):
            return "the label policy is QueueName"
        needs_opt_in = features.jobs_need_a_managed_namespace or not workload.local_queue
        is_known = self.snapshot.get(Ref("Namespace", "", workload.namespace)) is not None
        if needs_opt_in and is_known and workload.namespace not in self.managed:
            return f"namespace {workload.namespace} is not opted in"
        return ""

    def _never_releases(self, pod: Obj) -> bool:
        return self.implies_pods and _GATED_BY_PARENT not in annotations_of(pod)

    def _may_have_a_parent(self, workload: Workload) -> bool:
        pod = self.snapshot.get(Ref(*workload.key.split("/")[:3]))
        return not self._never_releases(pod) if pod else self.snapshot.lacks("Pod") or not self.snapshot.of("Pod")

    @cached_property
    def _with_implied(self) -> Installation:
        installation = self.installation
        return replace(installation, frameworks=self.frameworks | {"Pod"}) if self.implies_pods else installation

    @cached_property
    def _default_queues(self) -> list[Ref]:
        return [ref for ref in self.snapshot.of("LocalQueue") if ref.name == DEFAULT_LOCAL_QUEUE]

    @cached_property
    def _without_defaults(self) -> Snapshot:
        """Only a job that is being made gets the default queue."""
        return self.snapshot.changed(removed=self._default_queues)


def jobs_taken_on(work: Work, before: Rules, after: Rules, restarts: bool) -> Iterator[TakenOn]:
    """Of the snapshot's jobs without a Workload, oldest first.

    A restart makes Kueue look at every job, also at one that was its own by the rules and that it had overlooked.
    """
    namespaces = before.snapshot.named("Namespace").keys() if restarts else after.changed_namespaces(before)
    for job in by_job(_without_workloads(work, before.snapshot, namespaces)):
        first, kind = job[0], JOB_KINDS[job[0]["kind"]]
        if not _takes_as_a_whole(first, work, after):
            continue
        submission = after.submission_of(job)
        if submission.ignored or not (submission.workloads or submission.refused):
            continue
        was_taken = _takes_as_a_whole(first, work, before)
        was_overlooked = was_taken and restarts and not kind.gates_pods
        if not was_taken or was_overlooked or (submission.workloads and not before.submission_of(job).workloads):
            yield TakenOn(submission, any(map(is_stopped_when_taken, job)))


def is_stopped_when_taken(job: Obj) -> bool:
    """Kueue suspends a job that has no Workload, and deletes such a pod unless it is gated."""
    if job["kind"] == "Pod":
        return _GATED_BY_KUEUE in labels_of(job) and _ADMISSION_GATE not in (dig(job, "spec", "schedulingGates") or ())
    return not (JOB_KINDS[job["kind"]].gates_pods or is_suspended(job))


def overlooked(work: Work, rules: Rules) -> Iterator[Obj]:
    """The jobs that are Kueue's by these rules and have no Workload. They get one at their next update."""
    for kind in (name for name, kind in JOB_KINDS.items() if not kind.gates_pods):
        jobs = (job for _ref, job in sorted(rules.snapshot.of(kind).items()))
        yield from (job for job in jobs if _takes_as_a_whole(job, work, rules) and _is_unqueued(job, work))


def with_queued_successors(work: Work, rules: Rules) -> Iterator[Obj]:
    """The pods that run outside the queues, and whose successors go to a LocalQueue."""
    for ref, pod in rules.snapshot.of("Pod").items() if "Pod" in rules.frameworks else ():
        if (ref.namespace in rules.defaulting or QUEUE_LABEL in labels_of(pod)) and rules.queues_successor(pod, work):
            yield pod


def rolled_out(work: Work, before: Rules, after: Rules) -> Iterator[Ref]:
    """The running Deployments and sets whose pod template Kueue's webhook alters at their next update."""
    for job in _unsuspendable(before.snapshot, after.changed_namespaces(before)):
        is_new = after.gates_pods_of(job) and not before.gates_pods_of(job)
        if is_new and not after.leaves_to_an_owner(job, work) and not _was_rolled_out(job, work):
            yield ref_of(job)


def refused_updates(work: Work, before: Rules, after: Rules) -> Iterator[Ref]:
    """One webhook gives a Deployment or set the default queue at each update, and the next refuses that change."""
    for job in _unsuspendable(before.snapshot, after.defaulting - before.defaulting):
        if after.takes_new(job) and not after.takes(job) and not after.leaves_to_an_owner(job, work):
            yield ref_of(job)


def next_pods_taken_on(work: Work, before: Rules, after: Rules) -> Iterator[tuple[Ref, list[Submission]]]:
    """The jobs whose pods run outside the queues, and would be queued one by one when they are replaced."""
    namespaces = after.changed_namespaces(before) if "Pod" in after.frameworks or after.implies_pods else ()
    for job, pods in work.pods.items() if namespaces else ():
        if job.namespace not in namespaces or job.kind == "Node":
            continue
        if new := [pod for pod in pods if after.queues_successor(pod, work) and not before.queues_successor(pod, work)]:
            yield job, list(map(after.submission_of_new, new))


def waits_for_nodes(key: str, work: Work, snapshot: Snapshot) -> bool:
    """It has pods and none of them has started, so it loses nothing by queueing."""
    job = Ref(*key.split("/")[:3])
    obj = snapshot.get(job)
    pods = _pods_of(obj, work) if obj else work.pods.get(job, [])
    return bool(pods) and all(
        dig(pod, "status", "phase") == "Pending" and not dig(pod, "spec", "nodeName") for pod in pods
    )


def as_running(snapshot: Snapshot, installation: Installation) -> Installation:
    """Before a start of Kueue. One that is yet to be installed takes nothing, whatever its settings will be."""
    has_controller = any(map(is_controller, snapshot.of("Deployment").values()))
    is_absent = snapshot.served is not None and not (has_controller or snapshot.of("Workload"))
    return replace(installation, frameworks=frozenset()) if is_absent else installation


def _takes_as_a_whole(job: Obj, work: Work, rules: Rules) -> bool:
    """A pod that bears Kueue's mark is queued whatever made it."""
    return rules.takes(job) and (job["kind"] == "Pod" or not rules.leaves_to_an_owner(job, work))


def _has_namesake_owner(obj: Obj) -> bool:
    """Other projects have a Job or a StatefulSet too, of which Kueue knows nothing."""
    owner = controlling_owner(obj) or {}
    kind, api_version = JOB_KINDS.get(str(owner.get("kind"))), str(owner.get("apiVersion"))
    return kind is not None and "." in api_version and api_version != kind.api_version


def _was_rolled_out(job: Obj, work: Work) -> bool:
    """Its template has what the webhook adds, from a time when Kueue managed it."""
    pods = _pods_of(job, work)
    return bool(pods) and all(_GATED_BY_PARENT in annotations_of(pod) and work.workload_of(pod) for pod in pods)


def _pods_of(job: Obj, work: Work) -> list[Obj]:
    return [pod for pod in work.pods.get(work.owners(job)[-1], []) if ref_of(job) in work.owners(pod)]


def _unsuspendable(snapshot: Snapshot, namespaces: Collection[str]) -> Iterator[Obj]:
    """The jobs that ask for pods and cannot be suspended."""
    for kind in (name for name, kind in JOB_KINDS.items() if namespaces and kind.gates_pods and name != "Pod"):
        for ref, job in sorted(snapshot.of(kind).items()):
            is_work = ref.namespace in namespaces and not (is_terminating(job) or is_controller(job))
            if is_work and dig(job, "spec", "replicas") != 0:
                yield job


def _without_workloads(work: Work, snapshot: Snapshot, namespaces: Collection[str]) -> list[Obj]:
    found = [
        job
        for kind in (JOB_KINDS if namespaces else ())
        for ref, job in sorted(snapshot.of(kind).items())
        if ref.namespace in namespaces and _is_unqueued(job, work)
    ]
    return sorted(found, key=lambda job: str(job["metadata"].get("creationTimestamp") or ""))


def _is_unqueued(job: Obj, work: Work) -> bool:
    ref = ref_of(job)
    if ref.kind == "Pod":
        if _GATED_BY_KUEUE not in labels_of(job) or work.workload_of(job):
            return False
        # The pods of a Deployment have a Workload each. Those of a set share the set's.
        return not is_terminating(job) and work.owners(job)[-1].kind not in ("StatefulSet", "LeaderWorkerSet")
    kind = job_kind_of(job)
    if (
        kind is None
        or has_ended(job)
        or is_terminating(job)
        or not work.workloads.keys().isdisjoint((str(ref), f"{ref}/0"))
    ):
        return False
    pods = _pods_of(job, work) if kind.gates_pods else []
    if ref.kind == "Deployment":
        return not is_controller(job) and not any(_GATED_BY_KUEUE in labels_of(pod) for pod in pods)
    return not any(map(work.workload_of, pods))


def _by_itself(job: Obj) -> Obj:
    """Without its owners, for which `leaves_to_an_owner` answers: it can see whether they name a queue."""
    return job | {"metadata": {key: part for key, part in job["metadata"].items() if key != "ownerReferences"}}
