"""Which jobs and pods are Kueue's, at one moment."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

from ...module_utils._jobs.intake import implies_pods, never_releases, takes_on
from ...module_utils._jobs.jobs import Submission, submit
from ...module_utils._jobs.kinds import JOB_KINDS
from ...module_utils._jobs.status import is_suspended
from ...module_utils._k8s.kinds import (
    DEFAULT_LOCAL_QUEUE,
    GATED_BY_KUEUE,
    NAMESPACE_NAME_LABEL,
    QUEUE_LABEL,
    Obj,
    Ref,
    annotations_of,
    controlling_owner,
    dig,
    is_terminating,
    labels_of,
    names_queue_by_annotation,
    pick,
    ref_of,
)
from ...module_utils._k8s.selectors import selects
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._kueue.controller import is_controller
from ...module_utils._kueue.frameworks import FRAMEWORKS
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.priorities import POD_PRIORITY_CLASS, WORKLOAD_PRIORITY_CLASS
from ...module_utils._kueue.releases import features_of
from ...module_utils._kueue.workload import Workload, job_of_key
from .work import Work

_DECIDING_KINDS = ("Namespace", "LocalQueue", WORKLOAD_PRIORITY_CLASS, POD_PRIORITY_CLASS)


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
        return implies_pods(self.installation)

    def changed_namespaces(self, earlier: Rules) -> Collection[str]:
        """Those that were there, and in which Kueue may now take on something that it did not."""
        known = earlier.snapshot.named("Namespace").keys()
        if self.installation != earlier.installation or self.classes - earlier.classes:
            return known
        return known & ((self.managed ^ earlier.managed) | (self.defaulting - earlier.defaulting))

    def takes(self, job: Obj) -> bool:
        """Of one that exists. A webhook marks the pods that are Kueue's, and does so only when they are made."""
        if job["kind"] == "Pod" and (GATED_BY_KUEUE not in labels_of(job) or self._never_releases(job)):
            return False
        return takes_on(_by_itself(job), self._without_defaults, self.installation)

    def gates_pods_of(self, job: Obj) -> bool:
        """Some sets are charged in any namespace, but no webhook holds their pods back there."""
        return ref_of(job).namespace in self.managed and self.takes(job)

    def takes_new(self, job: Obj) -> bool:
        return takes_on(_by_itself(job), self.snapshot, self.installation)

    def submission_of(self, job: list[Obj]) -> Submission:
        """Of one that exists."""
        first, *others = map(_by_itself, job)
        return submit(first, self._without_defaults, self.installation, *others)

    def submission_of_new(self, job: Obj) -> Submission:
        return submit(_by_itself(job), self.snapshot, self.installation)

    def next_run_of(self, cron_job: Obj) -> Submission:
        """Where Kueue passes its Job over, it may still hold the pods."""
        run, job = self.submission_of_new(cron_job), dig(cron_job, "spec", "jobTemplate") or {}
        template = dig(job, "spec", "template") or {}
        metadata = (template.get("metadata") or {}) | pick(cron_job["metadata"], "name", "namespace")
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template.get("spec") or {}}
        return self.submission_of_new(pod) if run.ignored and not is_suspended(job) and self.takes_new(pod) else run

    def queues_successor(self, pod: Obj, work: Work) -> bool:
        """Whether this pod runs outside the queues, and one that replaces it is queued by itself."""
        is_outside = GATED_BY_KUEUE not in labels_of(pod) and controlling_owner(pod) and not is_terminating(pod)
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
        if features.queue_annotation_is_ignored and self._goes_by_annotation(workload):
            return f"it reads {QUEUE_LABEL} only as a label, and that work has it as an annotation"
        needs_opt_in = features.jobs_need_a_managed_namespace or not workload.local_queue
        is_known = self.snapshot.get(Ref("Namespace", "", workload.namespace)) is not None
        if needs_opt_in and is_known and workload.namespace not in self.managed:
            return f"namespace {workload.namespace} is not opted in"
        return ""

    def _goes_by_annotation(self, workload: Workload) -> bool:
        """Under the label policy None, admitted work needs no queue's name any more."""
        job = self.snapshot.get(job_of_key(workload.key))
        is_kept = self.installation.manage_jobs_without_queue_name and workload.admission
        return job is not None and names_queue_by_annotation(job) and not is_kept

    def _never_releases(self, pod: Obj) -> bool:
        return never_releases(self.installation, annotations_of(pod))

    def _may_have_a_parent(self, workload: Workload) -> bool:
        pod = self.snapshot.get(job_of_key(workload.key))
        return not self._never_releases(pod) if pod else self.snapshot.lacks("Pod") or not self.snapshot.of("Pod")

    @cached_property
    def _default_queues(self) -> list[Ref]:
        return [ref for ref in self.snapshot.of("LocalQueue") if ref.name == DEFAULT_LOCAL_QUEUE]

    @cached_property
    def _without_defaults(self) -> Snapshot:
        """Only a job that is being made gets the default queue."""
        return self.snapshot.changed(removed=self._default_queues)


def as_running(snapshot: Snapshot, installation: Installation) -> Installation:
    """Before a start of Kueue. One that is yet to be installed takes nothing, whatever its settings will be."""
    has_controller = any(map(is_controller, snapshot.of("Deployment").values()))
    is_absent = snapshot.served is not None and not (has_controller or snapshot.of("Workload"))
    return replace(installation, frameworks=frozenset()) if is_absent else installation


def _has_namesake_owner(obj: Obj) -> bool:
    """Other projects have a Job or a StatefulSet too, of which Kueue knows nothing."""
    owner = controlling_owner(obj) or {}
    kind, api_version = JOB_KINDS.get(str(owner.get("kind"))), str(owner.get("apiVersion"))
    return kind is not None and "." in api_version and api_version != kind.api_version


def _by_itself(job: Obj) -> Obj:
    """Without its owners, for which `leaves_to_an_owner` answers: it can see whether they name a queue."""
    return job | {"metadata": {key: part for key, part in job["metadata"].items() if key != "ownerReferences"}}
