"""Whether Kueue takes a job on, and into which LocalQueue."""

from __future__ import annotations

from .._k8s.finding import Finding
from .._k8s.kinds import (
    DEFAULT_LOCAL_QUEUE,
    GATED_BY_PARENT,
    MANAGED_LABEL,
    NAMESPACE_NAME_LABEL,
    QUEUE_LABEL,
    Obj,
    Ref,
    labels_of,
)
from .._k8s.selectors import selects
from .._k8s.snapshot import Snapshot
from .._kueue.frameworks import FRAMEWORKS
from .._kueue.installation import Installation, opted_in_selector
from .._kueue.openshift_ai import KINDS_NEEDING_A_LABEL, has_either_label, requires_queue_labels
from .._kueue.releases import features_of
from .cursor import Cursor, MalformedJobError
from .default_labels import with_default_labels, without_empty_labels
from .families.openshift_ai import NEW_PARENT
from .kinds import JOB_KINDS, job_kind_of
from .pod_templates import Role
from .shapes import JobKind
from .status import is_suspended

_PREBUILT_LABEL = "kueue.x-k8s.io/prebuilt-workload-name"


class NotQueuedError(Exception):
    """The job gets into no queue. One that is ignored runs without Kueue; any other does not run."""

    def __init__(self, reason: str, cause: str, remedy: str = "", *, ignored: bool = False) -> None:
        super().__init__(f"{cause} {remedy}" if remedy else cause)
        self.reason, self.cause, self.remedy = reason, cause, remedy
        self.ignored = ignored


class Intake:
    def __init__(self, job: Cursor, title: str, kind: JobKind, snapshot: Snapshot, installation: Installation) -> None:
        self._job, self._title, self._kind = job, title, kind
        self._snapshot, self._installation = snapshot, installation
        self._namespace = job["metadata"]["namespace"].text()
        self._namespace_object = snapshot.get(Ref("Namespace", "", self._namespace))
        labels = labels_of(self._namespace_object or {}) | {NAMESPACE_NAME_LABEL: self._namespace}
        # In doubt the job counts, so that what it would evict is not overlooked.
        unknown = self._namespace_object is None and "Namespace" in snapshot.unreadable
        self.opted_in = unknown or selects(installation.managed_namespaces, labels)
        self._suspended = is_suspended(job.value)
        marks = job["metadata"]["labels"].texts(), job["metadata"]["annotations"].texts()
        self._queue = self._queue_of(*marks)
        self.by_default = bool(self._queue) and not self.named_queue(*marks)

    def queue(self) -> str:
        """Raises NotQueuedError where there is none."""
        # Kueue would fill in the queue `default` for the child, but its parent never comes to be.
        if self._needs_label(parent := self._job[NEW_PARENT].text()):
            remedy = f"Name a hardware profile that has a queue. Or: {self._how_to_name_a_queue()}"
            raise NotQueuedError("NoQueueName", f"OpenShift AI refuses a {parent} that names no queue.", remedy)
        if passed_over := self._passed_over():
            raise passed_over
        if self._kind.framework == "Pod":
            self._check_release(self._title, self._job["metadata"]["annotations"].texts())
        if not self._queue:
            raise NotQueuedError(
                "NoQueueName",
                f"{self._title} names no queue, and Kueue manages such jobs too, so it stays suspended for ever. "
                f"Label it {QUEUE_LABEL}=<LocalQueue>.",
            )
        return self._queue

    def leaves_children_to_kueue(self) -> bool:
        """Kueue passes the job over and it runs, so what it makes is judged by itself."""
        passed_over = self._passed_over()
        return bool(passed_over and passed_over.reason in ("FrameworkDisabled", "NoQueueName") and not self._suspended)

    def queue_of_loose_pod(self, role: Role) -> str:
        """Where the Pod framework queues the pods of a job that Kueue passes over; empty if it does not."""
        if not (self.leaves_children_to_kueue() and self.opted_in and self._enabled("Pod")):
            return ""
        if queue := self._queue_of(role.labels, role.annotations):
            self._check_release(f"the pods of {self._title}", role.annotations)
        elif self._installation.manage_jobs_without_queue_name:
            cause = f"The pods of {self._title} name no queue, and Kueue manages such pods too, so they never start."
            raise NotQueuedError("NoQueueName", cause, f"Label its pod template {QUEUE_LABEL}=<LocalQueue>.")
        return queue

    def _check_release(self, pods: str, annotations: dict[str, str]) -> None:
        if never_releases(self._installation, annotations):
            cause = f"The framework Pod is off but for Deployments and sets, so Kueue gates {pods} for ever."
            raise NotQueuedError("FrameworkDisabled", cause, "Add that framework.")

    def _passed_over(self) -> NotQueuedError | None:
        metadata, kind = self._job["metadata"], self._kind
        if not self.opted_in and not (self._queue and self._charged_without_opt_in()):
            return self._not_opted_in()
        if not self._enabled(kind.framework):
            remedy = f"Add {kind.framework} to Kueue's frameworks."
            return self._ignored("FrameworkDisabled", f"Kueue's framework {kind.framework} is off", remedy)
        if kind.framework == "MPIJob" and self._job["apiVersion"].text() != kind.api_version:
            cause = f"Kueue manages only the MPIJob of {kind.api_version}"
            return self._ignored("FrameworkDisabled", cause, "Use that apiVersion, with the MPI Operator.")
        for owner in metadata["ownerReferences"].entries():
            owner_kind = owner["kind"].text()
            known = JOB_KINDS.get(owner_kind)
            if owner["controller"].flag() and known and self._enabled(known.framework):
                message = f"{self._title} is part of {owner_kind} {owner['name'].text()}, which is queued as a whole."
                return NotQueuedError("ManagedByOwner", f"{message} Submit that instead.", ignored=True)
        if not self._queue and not self._installation.manage_jobs_without_queue_name:
            return self._ignored("NoQueueName", "Kueue ignores a job that names no queue", self._how_to_name_a_queue())
        if prebuilt := metadata["labels"][_PREBUILT_LABEL].text():
            message = f"{self._title} runs under the prebuilt Workload {prebuilt}. Submit that instead."
            return NotQueuedError("PrebuiltWorkload", message, ignored=True)
        return None

    def is_managed(self) -> bool:
        return self._passed_over() is None

    def warnings(self, key: str) -> tuple[Finding, ...]:
        """About a job that does get into a queue."""
        if self.opted_in or not self._kind.gates_pods:
            return ()
        message = (
            f"Namespace {self._namespace} has not opted in to Kueue. {self._title} is charged to its queue anyway, "
            "but its pods run at once, admitted or not."
        )
        return (Finding("job-not-managed", "warning", key, message, self._how_to_opt_in()),)

    def _needs_label(self, kind: str) -> bool:
        """Whether OpenShift AI's webhook refuses an object of this kind that has the job's labels."""
        return (
            kind in KINDS_NEEDING_A_LABEL
            and not self._job["metadata"]["labels"][QUEUE_LABEL].text()
            and has_either_label(labels_of(self._namespace_object or {}))
            and any(map(requires_queue_labels, self._snapshot.of("DataScienceCluster").values()))
        )

    def _charged_without_opt_in(self) -> bool:
        """No webhook sees the job, but a controller may still pick it up."""
        version, disregards = self._installation.version, self._kind.disregards_opt_in
        if self._kind.gates_pods:
            return disregards is not None and disregards(features_of(version))
        return not features_of(version).jobs_need_a_managed_namespace

    def _how_to_opt_in(self) -> str:
        by_label = self._installation.managed_namespaces == opted_in_selector()
        return (
            f"Label the namespace {f'{MANAGED_LABEL}=true' if by_label else 'to match managedJobsNamespaceSelector'}."
        )

    def _not_opted_in(self) -> NotQueuedError:
        remedy = self._how_to_opt_in()
        if self._namespace_object is None:
            return NotQueuedError(
                "NamespaceNotOptedIn",
                f"Kueue ignores {self._title}: its namespace {self._namespace} is not in the cluster or the input. "
                "Create it.",
                remedy,
                ignored=True,
            )
        return self._ignored(
            "NamespaceNotOptedIn", f"Kueue ignores namespace {self._namespace}, which has not opted in", remedy
        )

    def _ignored(self, reason: str, cause: str, remedy: str) -> NotQueuedError:
        fate = "was created suspended and is never resumed" if self._suspended else "runs at once, outside any quota"
        if self._needs_label(self._job["kind"].text()):
            fate = "has no queue label, so OpenShift AI refuses to create or to change it"
        return NotQueuedError(reason, f"{cause}. {self._title} {fate}.", remedy, ignored=True)

    def _how_to_name_a_queue(self) -> str:
        queues = self._snapshot.local_queue_names.get(self._namespace, ())
        return f"Label it {QUEUE_LABEL}={queues[0] if len(queues) == 1 else '<LocalQueue>'}."

    def named_queue(self, labels: dict[str, str], annotations: dict[str, str]) -> str:
        is_ignored = features_of(self._installation.version).queue_annotation_is_ignored
        return labels.get(QUEUE_LABEL) or ("" if is_ignored else annotations.get(QUEUE_LABEL, ""))

    def _queue_of(self, labels: dict[str, str], annotations: dict[str, str]) -> str:
        features, named = features_of(self._installation.version), self.named_queue(labels, annotations)
        default = self._snapshot.get(Ref("LocalQueue", self._namespace, DEFAULT_LOCAL_QUEUE))
        return named or (DEFAULT_LOCAL_QUEUE if default and self.opted_in and features.local_queue_defaulting else "")

    def _enabled(self, framework: str) -> bool:
        if self._installation.frameworks is None:
            return self._installation.version >= FRAMEWORKS[framework].since
        return framework in self._installation.frameworks or (framework == "Pod" and implies_pods(self._installation))


def implies_pods(installation: Installation) -> bool:
    """The framework Pod is on only for others' sake."""
    listed = installation.frameworks
    if listed is None or "Pod" in listed or not features_of(installation.version).pod_framework_is_implied:
        return False
    return any(FRAMEWORKS[name].needs_pod for name in listed if name in FRAMEWORKS)


def never_releases(installation: Installation, pod_annotations: dict[str, str]) -> bool:
    """An implied framework's webhook gates any pod, and its controller passes over all but those others'."""
    return implies_pods(installation) and GATED_BY_PARENT not in pod_annotations


def takes_on(job: Obj, snapshot: Snapshot, installation: Installation) -> bool:
    """Whether Kueue holds the job until it is admitted, be there a Workload for it or not."""
    kind, created = job_kind_of(job), Cursor(with_default_labels(without_empty_labels(job)))
    try:
        return kind is not None and Intake(created, "", kind, snapshot, installation).is_managed()
    except MalformedJobError:
        return False
