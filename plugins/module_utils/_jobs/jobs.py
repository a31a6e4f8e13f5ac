"""What Kueue makes of a job that is submitted: its Workloads, or the reason why there are none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace

from .._k8s.finding import Finding
from .._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL, Obj, dig
from .._k8s.names import DNS_LABEL
from .._k8s.snapshot import Snapshot
from .._k8s.wording import listing
from .._kueue.installation import Installation
from .._kueue.pod_sets import PodRules
from .._kueue.priorities import (
    POD_PRIORITY_CLASS,
    WORKLOAD_PRIORITY_CLASS,
    PriorityClassRef,
    default_priority,
    priority_class_of,
)
from .._kueue.releases import features_of
from .._kueue.validation.scalars import INT32
from .._kueue.validation.topology import TOPOLOGY_REQUEST
from .._kueue.workload import Workload
from .._kueue.workload_objects import ELASTIC_ANNOTATION, key_of
from .._kueue.workload_reading import WorkloadReader
from .bystanders import is_bystander
from .children import existing_child
from .cursor import Cursor, MalformedJobError
from .default_labels import with_default_labels, without_empty_labels
from .families import appwrapper
from .families.sets import job_set
from .ignored_labels import cause_of, ignored_labels, remedy_of, with_ignored_labels
from .intake import Intake, NotQueuedError
from .kinds import is_bare_workload, job_kind_of, parent_kind_of
from .pod_groups import group_name_of, shape_of_group
from .pod_templates import Role
from .priority import priority_of
from .shapes import JobKind, JobShape, NotSimulatedError, ParentKind, is_elastic, most_pod_sets
from .topology import Annotated, topology_objections
from .unknown_kinds import unknown_job

MOST_REPLICAS = 50_000
NOT_SIMULATED = "NotSimulated"
# Plans once skipped these, so one without a namespace must not make a plan invalid.
_MAY_LACK_A_NAMESPACE = (
    "CronJob",
    "InferenceService",
    "JAXJob",
    "Notebook",
    "RayService",
    "SparkApplication",
    "TrainJob",
)


@dataclass(frozen=True)
class Submission:
    key: str
    workloads: tuple[Workload, ...] = ()
    ignored: tuple[str, str] | None = None  # reason and message: Kueue does not manage the job
    refused: tuple[str, str] | None = None  # reason and message: it cannot be created, or gets into no queue
    findings: tuple[Finding, ...] = ()
    is_bystander: bool = False  # it is ignored, and none of Kueue's business


def is_job(obj: Obj) -> bool:
    """Also what only makes jobs, and what looks like a job of a kind that is not known."""
    return bool(is_bare_workload(obj) or job_kind_of(obj) or parent_kind_of(obj) or unknown_job(obj))


def submit_all(objects: Iterable[Obj], snapshot: Snapshot, installation: Installation) -> list[Submission]:
    """One Submission for each job, in the order given."""
    return [submit(first, snapshot, installation, *others) for first, *others in by_job(objects)]


def by_job(objects: Iterable[Obj]) -> list[list[Obj]]:
    """Each object by itself, except that the Pods of a group are together."""
    jobs: dict[object, list[Obj]] = {}
    for position, obj in enumerate(objects):
        jobs.setdefault(_key(obj) if group_name_of(obj) else position, []).append(obj)
    return list(jobs.values())


def submit(obj: Obj, snapshot: Snapshot, installation: Installation, *rest_of_group: Obj) -> Submission:
    members = [Cursor(member) for member in (without_empty_labels(obj), *rest_of_group)]
    submission = _submit(members, _key(obj), "", snapshot, installation)
    if submission.ignored and is_bystander(obj, submission.ignored[0], snapshot):
        return replace(submission, is_bystander=True)
    return submission if is_bare_workload(obj) else _with_ignored_labels(submission, obj)


def _with_ignored_labels(submission: Submission, job: Obj) -> Submission:
    workloads, verdict = submission.workloads, submission.ignored or submission.refused
    if verdict and verdict[0] == "NoQueueName":
        for ignored in ignored_labels(job, {QUEUE_LABEL: ()}):
            told = verdict[0], f"{verdict[1]} {cause_of(ignored)} {remedy_of(ignored)}"
            return replace(submission, ignored=told) if submission.ignored else replace(submission, refused=told)
    return replace(submission, workloads=tuple(with_ignored_labels(workloads, job)))


def not_simulated(key: str, error: NotSimulatedError) -> Finding:
    message = f"The plan cannot tell what {key} would take from running work: {error.cause}."
    return Finding("job-not-simulated", "warning", key, message, error.remedy, doubt=f"{key} is not simulated")


def _submit(members: list[Cursor], key: str, title: str, snapshot: Snapshot, installation: Installation) -> Submission:
    obj = with_default_labels(members[0].value)
    members = [Cursor(obj, members[0].keys), *members[1:]]
    try:
        if unknown := unknown_job(obj):
            raise unknown
        if obj.get("kind") in _MAY_LACK_A_NAMESPACE and not dig(obj, "metadata", "namespace"):
            raise NotSimulatedError("it has no namespace", "Set metadata.namespace.")
        job = _Job(members, key, title, snapshot, installation)
        if parent := parent_kind_of(obj):
            return job.through_children(parent)
        return job.bare_workload() if is_bare_workload(obj) else job.through_framework()
    except NotSimulatedError as error:
        verdict = (NOT_SIMULATED, f"It is not simulated, since {error.cause}.")
        return Submission(key, refused=verdict, findings=(not_simulated(key, error),))
    except MalformedJobError as error:
        finding = Finding("invalid-value", "error", key, f"{error}.", error.remedy)
        return Submission(key, refused=("Invalid", f"{finding.message} {finding.remedy}"), findings=(finding,))
    except NotQueuedError as error:
        verdict = (error.reason, str(error))
        return Submission(key, ignored=verdict) if error.ignored else Submission(key, refused=verdict)


class _Job:
    def __init__(
        self, members: list[Cursor], key: str, title: str, snapshot: Snapshot, installation: Installation
    ) -> None:
        self.members = members
        self.job, self.key = self.members[0], key
        self.snapshot, self.installation = snapshot, installation
        metadata = self.job["metadata"]
        self.name = metadata["name"].text() or metadata["generateName"].text() or metadata["name"].required().text()
        self.namespace = metadata["namespace"].required().text()
        self.labels, self.annotations = metadata["labels"].texts(), metadata["annotations"].texts()
        self.title = title or f"{self.job['kind'].text()} {self.name}"
        self.rules = PodRules.of(snapshot, installation, self.namespace)

    def bare_workload(self) -> Submission:
        spec = self.job["spec"]
        pod_sets = [_checked_pod_set(entry, self.installation) for entry in spec["podSets"].required().entries()]
        self._check_pod_sets(pod_sets)
        if sum(pod_set["minCount"] is not None for pod_set in pod_sets) > 1:
            raise self._webhook_refuses(["at most one pod set may have a minCount"])
        named = priority_class_of(
            {
                "priorityClassRef": spec["priorityClassRef"].texts(),
                **{key: spec[key].text() for key in ("priorityClassName", "priorityClassSource")},
            }
        )
        given = spec["priority"]
        from_class = named.name and not given.present
        priority = priority_of(self.title, named, self.snapshot) if from_class else given.integer(0, INT32.least)
        owners = [
            {"kind": owner["kind"].required().text(), "name": owner["name"].required().text()}
            for owner in self.job["metadata"]["ownerReferences"].entries()
        ]
        self.key = key_of({"metadata": self._metadata() | {"ownerReferences": owners}})
        workload = self._workload(pod_sets, spec["queueName"].text(), named, priority)
        return Submission(self.key, (replace(workload, active=spec["active"].flag(True)),))

    def through_framework(self) -> Submission:
        kind = job_kind_of(self.job.value)
        if kind is None:
            raise self.job["kind"].wrong("a kind of job that Kueue integrates with, under its own apiVersion")
        intake = Intake(self.job, self.title, kind, self.snapshot, self.installation)
        try:
            shape = self._shape(kind)
        except NotSimulatedError:
            if not intake.opted_in:
                intake.queue()  # what Kueue ignores takes nobody's quota, whatever its pods are
            raise
        if (shape.replicas or 0) > MOST_REPLICAS:
            raise self.job["spec"]["replicas"].wrong(f"at most {MOST_REPLICAS}, which is all that a plan simulates")
        if intake.leaves_children_to_kueue():
            children = self._of_children(kind.children(self.job, self.snapshot), self.snapshot)
            if children.workloads or children.refused:
                return children
        if loose_pods := self._loose_pods(intake, shape):
            return Submission(self.key, loose_pods)
        queue = intake.queue()
        if shape.unmanaged:
            raise NotQueuedError("NotManaged", f"Kueue leaves {self.title} alone: {shape.unmanaged}.", ignored=True)
        if kind.framework == "Pod":
            shape = shape_of_group(self.members, shape, self.installation.version)
        is_counted = not (shape.from_pods or kind.framework == "AppWrapper")
        templates = [Annotated(one.name, one.count if is_counted else None, one.annotations) for one in shape.roles]
        objections = [*shape.objections, *topology_objections(templates, features_of(self.installation.version))]
        if is_elastic(self.job, self.installation.version) and not (kind.elastic or kind.gates_pods):
            objections.append(f"a {self.job['kind'].text()} cannot have the annotation {ELASTIC_ANNOTATION}")
        if objections and intake.opted_in:
            raise self._webhook_refuses(objections)
        workload = replace(self._workload_of(shape, queue, self.labels), by_default=intake.by_default)
        findings = appwrapper.undercounts(self.job, self.key, self.rules) if kind.framework == "AppWrapper" else ()
        workloads = (workload,) if shape.replicas is None else self._numbered([workload] * shape.replicas)
        return Submission(self.key, workloads, findings=(*intake.warnings(self.key), *findings))

    def through_children(self, kind: ParentKind) -> Submission:
        """Without its runtime or profile, what the manifest itself asks for is still an estimate."""
        snapshot, doubts = self.snapshot, list[NotSimulatedError]()
        while True:
            try:
                submission = self._of_children(kind.children(self.job, snapshot), snapshot)
                break
            except NotSimulatedError as error:
                if error.missing is None:
                    raise
                doubts.append(error)
                snapshot = snapshot.changed(put=[{"kind": error.missing.kind, "metadata": error.missing._asdict()}])
        if doubts and not submission.workloads and (submission.ignored or ("",))[0] != "NamespaceNotOptedIn":
            raise doubts[0]
        findings = (not_simulated(self.key, doubt) for doubt in doubts if submission.workloads)
        return replace(submission, findings=(*submission.findings, *findings))

    def _of_children(self, children: list[Cursor], snapshot: Snapshot) -> Submission:
        """A child that the cluster has already keeps its key, so that it does not count twice."""
        submissions: list[Submission] = []
        known: list[Workload] = []
        new: list[Workload] = []
        for child in children:
            existing = existing_child(child.value, self.job.value, snapshot)
            title = f"{self.title}'s {child['kind'].text()}"
            submission = _submit([child], str(existing or self.key), title, snapshot, self.installation)
            if existing and existing.kind == "Deployment" and (stored := snapshot.get(existing)):
                submission = self._beyond(submit(stored, snapshot, self.installation), submission)
            submissions.append(submission)
            (known if existing else new).extend(submission.workloads)
        workloads = (*known, *(self._numbered(new) if len(children) > 1 else new))
        findings = dict.fromkeys(replace(one, subject=self.key) for child in submissions for one in child.findings)
        first = submissions[0] if submissions and not workloads else Submission(self.key)
        return replace(first, key=self.key, workloads=workloads, findings=tuple(findings))

    def _beyond(self, stored: Submission, wanted: Submission) -> Submission:
        """The replicas that a Deployment does not have yet. Its Workloads go by its pods, so no key tells."""
        for was, now in zip(stored.workloads[:1], wanted.workloads, strict=False):
            if _demand(was) != _demand(now):
                cause = f"its pods would differ from those of {stored.key}, and their rollout is not modelled"
                finding = not_simulated(self.key, NotSimulatedError(cause, f"Try the edit on {stored.key} instead."))
                return Submission(wanted.key, findings=(finding,))
        return replace(wanted, workloads=wanted.workloads[len(stored.workloads) :])

    def _shape(self, kind: JobKind) -> JobShape:
        if kind.shape_of:
            return kind.shape_of(self.job, self.installation.version)
        (child,) = kind.children(self.job, self.snapshot)
        return job_set(child, self.installation.version)

    def _loose_pods(self, intake: Intake, shape: JobShape) -> tuple[Workload, ...]:
        """The pods of a job that Kueue passes over may still be queued one by one, by the Pod framework."""
        pods: list[Workload] = []
        for role in shape.roles:
            if queue := intake.queue_of_loose_pod(role):
                count = role.count * (1 if shape.replicas is None else shape.replicas)
                if len(pods) + count > MOST_REPLICAS:
                    raise MalformedJobError(role.path, f"makes over {MOST_REPLICAS} Workloads", "Plan a smaller job.")
                alone = JobShape((replace(role, name="main", count=1, min_count=None),), from_pods=True)
                by_default = not intake.named_queue(role.labels, role.annotations)
                pods += [replace(self._workload_of(alone, queue, role.labels), by_default=by_default)] * count
        return self._numbered(pods)

    def _numbered(self, workloads: list[Workload]) -> tuple[Workload, ...]:
        return tuple(replace(workload, key=f"{self.key}/{index}") for index, workload in enumerate(workloads))

    def _workload_of(self, shape: JobShape, queue: str, labels: dict[str, str]) -> Workload:
        roles = [role.as_created(self.rules) if shape.from_pods else role for role in shape.roles]
        pod_sets = [role.as_pod_set(self.installation.version) for role in roles]
        self._check_pod_sets(pod_sets)
        if shape.from_pods:
            labels = roles[0].labels | labels
        named = PriorityClassRef(WORKLOAD_PRIORITY_CLASS, labels.get(PRIORITY_CLASS_LABEL, ""))
        if not named.name:
            names = (shape.priority_class, *(role.spec["priorityClassName"] for role in roles))
            named = PriorityClassRef(POD_PRIORITY_CLASS, next(filter(None, names), ""))
        priority = priority_of(self.title, named, self.snapshot) if named.name else default_priority(self.snapshot)
        return self._workload(pod_sets, queue, named, priority)

    def _workload(self, pod_sets: list[Obj], queue: str, named: PriorityClassRef, priority: int) -> Workload:
        spec = {"podSets": pod_sets, "queueName": queue, "priority": priority, "priorityClassRef": named._asdict()}
        return WorkloadReader(self.snapshot, self.rules).read({"metadata": self._metadata(), "spec": spec}, self.key)

    def _metadata(self) -> Obj:
        return {"name": self.name, "namespace": self.namespace, "annotations": self.annotations}

    def _check_pod_sets(self, pod_sets: list[Obj]) -> None:
        most = most_pod_sets(self.installation.version)
        names = Counter(pod_set["name"] for pod_set in pod_sets)
        faults = [f"it has {len(pod_sets)} pod sets, and may have 1 to {most}"] * (not 0 < len(pod_sets) <= most)
        faults += [f"two pod sets are called {name}" for name, uses in names.items() if uses > 1]
        faults += [f"{name!r} is no name for a pod set" for name in names if not DNS_LABEL.matches(name)]
        faults += [
            f"the pod set {pod_set['name']} asks for the resource pods, which Kueue counts by itself"
            for pod_set in pod_sets
            if any("pods" in box["resources"]["requests"] for box in pod_set["template"]["spec"]["containers"])
        ]
        if faults:
            raise NotQueuedError("InvalidWorkload", f"Kueue can make no Workload of {self.title}: {listing(faults)}.")

    def _webhook_refuses(self, objections: Iterable[str]) -> NotQueuedError:
        return NotQueuedError("RefusedByWebhook", f"A webhook refuses to create {self.title}: {'; '.join(objections)}.")


def _demand(workload: Workload) -> object:
    return workload.local_queue, workload.priority, workload.pod_sets


def _checked_pod_set(entry: Cursor, installation: Installation) -> Obj:
    role = Role.of(entry["name"].text() or "main", entry["count"].integer(1), entry["template"])
    least = entry["minCount"].integer(0, least=1) or None
    if least and least > role.count:
        raise entry["minCount"].wrong(f"at most the count, {role.count}")
    request = entry["topologyRequest"].read_as_given(TOPOLOGY_REQUEST)
    return replace(role, min_count=least).as_pod_set(installation.version) | {"topologyRequest": request}


def _key(obj: Obj) -> str:
    """Whatever the object lacks, since the finding that says so needs a subject."""
    name = group_name_of(obj) or dig(obj, "metadata", "name") or dig(obj, "metadata", "generateName")
    parts = (obj.get("kind"), dig(obj, "metadata", "namespace"), name)
    return "/".join(str(part) for part in parts if part and isinstance(part, str | int))
