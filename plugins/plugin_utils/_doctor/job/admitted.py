"""A Workload that holds quota: whether its checks have passed, and what its pods do."""

from __future__ import annotations

from ....module_utils._k8s.kinds import Obj, condition_of, dig, is_terminating, is_true, name_of
from ....module_utils._k8s.wording import counted, listing
from ....module_utils._kueue.workload import Admission, job_of_key
from ..._plan.checks.limit_ranges import pods_refused
from ..._plan.checks.placement import pods_without_a_node
from ..pods import NO_PODS_REMEDY, TROUBLES, admitted_at, should_have_pods
from .answer import Answer
from .inquiry import Inquiry
from .lookup import Job

_FEWER = "If no node is large enough for one pod, ask for less in each. Check the job's node selector and tolerations."
_PODS_NOT_SEEN = "Its pods could not be read."


def with_quota(inquiry: Inquiry, job: Job, key: str, admission: Admission) -> Answer:
    obj = inquiry.case.workload_objects.get(key, {})
    if inquiry.world.workloads[key].evicted:
        return Answer("stopping", "Evicted", "Kueue has evicted it. It keeps its quota until its pods have stopped.")
    if not admission.checks_passed:
        return _awaits_checks(inquiry, key, obj)
    if not obj:
        admitted = Answer(
            "admitted", "Admitted", "The model admits it. The files have no Workload for it.", source="model"
        )
        return (
            _by_nodes(inquiry, key) or _by_resource_quota(inquiry, key, "") or _by_limit_range(inquiry, key) or admitted
        )
    if not inquiry.sees_pods:
        answer = _by_status(inquiry, job, key, obj)
        return (answer.state == "admitted" and _by_nodes(inquiry, key)) or answer
    work = inquiry.world.work
    of_job = (inquiry.case.snapshot.get(ref) for ref in job.parts if ref.kind == "Pod")
    pods = [pod for pod in of_job if pod and work.workload_of(pod) == key and not is_terminating(pod)]
    if pods:
        answer = _by_pods(inquiry, pods, obj)
        if answer.state != "stuck" and (partly := _by_resource_quota(inquiry, key, f" {answer.cause}")):
            return partly._replace(certain=False)  # the pods that it lacks may have ended
        if answer.reason == "PodUnschedulable" and (foreseen := _by_nodes(inquiry, key)):
            cause = f"{answer.cause} {foreseen.cause}"
            return answer._replace(cause=cause, administrator=foreseen.administrator, not_seen=())
        return answer
    if should_have_pods(inquiry.case, key):
        return _without_pods(inquiry, job, key, obj)
    return Answer("admitted", "Admitted", "It holds its quota, and has no pods on this cluster.")


def _awaits_checks(inquiry: Inquiry, key: str, obj: Obj) -> Answer:
    checks = [one for one in dig(obj, "status", "admissionChecks") or () if one.get("state") != "Ready"]
    said = "".join(
        f" The check {one['name']} says: {one['message'].rstrip('.')}." for one in checks if one.get("message")
    )
    if inquiry.is_modelled:
        wait = inquiry.world.explainer.explain(key)
        return Answer("waiting", wait.reason, wait.cause + said, ("Wait.",), (wait.remedy,), source="model")
    names = listing(f"{one['name']} ({one.get('state')})" for one in checks)
    cause = f"It holds quota, and waits for the admission checks {names}.{said}"
    return Answer("waiting", "AdmissionChecksPending", cause, ("Wait.",), ("See that each check's controller runs.",))


def _by_nodes(inquiry: Inquiry, key: str) -> Answer | None:
    """The plan's check of whether any node could take its pods."""
    if not inquiry.is_modelled or "Node" in inquiry.case.snapshot.unreadable:
        return None
    for finding in pods_without_a_node(inquiry.world, [inquiry.world.workloads[key]]):
        return Answer(
            "stuck", "PodUnschedulable", finding.message, (_FEWER,), (finding.remedy,), "model", certain=False
        )
    return None


def _by_resource_quota(inquiry: Inquiry, key: str, said: str) -> Answer | None:
    if (refusal := inquiry.refusals.get(key)) is None:
        return None
    limit = refusal.limit
    cause = f"{refusal.quota} refuses {counted(refusal.missing, 'pod')} of it, because it limits {limit.name}.{said}"
    owner = "Ask for less, or wait for other pods of the namespace to end."
    owner = owner if refusal.needed else f"Give every container {limit.side}.{limit.resource}."
    return Answer("stuck", "BlockedByResourceQuota", cause, (owner,), ("Raise or delete that ResourceQuota.",))


def _by_limit_range(inquiry: Inquiry, key: str) -> Answer | None:
    for finding in pods_refused(inquiry.world, [inquiry.world.workloads[key]]):
        remedies = ("Change the job's requests and limits, and submit it again.",), (f"Change {finding.subject}.",)
        return Answer("stuck", "BlockedByLimitRange", finding.message, *remedies)
    return None


def _by_status(inquiry: Inquiry, job: Job, key: str, obj: Obj) -> Answer:
    """A Job counts its pods, and Kueue says whether they are ready where it waits for that."""
    own = inquiry.objects.get(job_of_key(key)) or {}
    ready, active = (dig(own, "status", count) or 0 for count in ("ready", "active"))
    is_counted = inquiry.is_live and own.get("kind") == "Job"
    if is_true(condition_of(obj, "PodsReady")) or (is_counted and 0 < active <= ready):
        return Answer("running", "Running", "Its pods are ready.")
    if is_counted and not active and should_have_pods(inquiry.case, key):
        return _without_pods(inquiry, job, key, obj)
    cause = "Kueue has admitted it, so it does not wait for quota."
    if is_counted and active:
        cause += f" The Job has {counted(active, 'pod')}, with {ready} ready. A pod may lack a node or its image."
    ask = ("If it does not start, run explain.yml for it, which then says why.",)
    return Answer("admitted", "Admitted", cause, (), ask, not_seen=(_PODS_NOT_SEEN,))


def _by_pods(inquiry: Inquiry, pods: list[Obj], obj: Obj) -> Answer:
    troubled = inquiry.troubles_of(pods)
    pending = [pod for pod in pods if dig(pod, "status", "phase") == "Pending"]
    if troubled:
        first = troubled[0]
        cause, remedy = trouble_text(first), TROUBLES[first["trouble"]][2]
        cause += f" {len(troubled):,} of its {len(pods):,} pods cannot start." * (len(troubled) > 1)
        if first["trouble"] == "image":
            return Answer("stuck", "ImagePullFailing", cause, (remedy,))
        return Answer("stuck", "PodUnschedulable", cause, (_FEWER,), (remedy,))
    unbound = [pod for pod in pending if not dig(pod, "spec", "nodeName")]
    if unbound and not inquiry.case.is_recent(admitted_at(obj)):
        cause = f"Its pod {inquiry.namespace}/{name_of(unbound[0])} has no node."
        not_seen = ("A snapshot does not keep the reason why a pod has no node.",) * (not inquiry.is_live)
        return Answer("stuck", "PodUnschedulable", cause, (_FEWER,), (TROUBLES["node"][2],), not_seen=not_seen)
    if pending:
        cause = f"It has {counted(len(pods), 'pod')}, with {len(pending):,} still starting."
        return Answer("admitted", "Starting", cause, (TROUBLES[""][2],))
    unready = [pod for pod in pods if (ready := condition_of(pod, "Ready")) and not is_true(ready)]
    cause = f"It has {counted(len(pods), 'running pod')}" + f", with {len(unready):,} not ready" * bool(unready)
    return Answer("running", "Running", f"{cause}.", ("Read the logs of the pods that are not ready.",) * bool(unready))


def trouble_text(pod: Obj) -> str:
    return f"Its pod {pod['name']} {TROUBLES[pod['trouble']][1]} {pod['detail'].rstrip('.')}."


def _without_pods(inquiry: Inquiry, job: Job, key: str, obj: Obj) -> Answer:
    event = next((one for one in inquiry.events_of(job.parts) if one["reason"] == "FailedCreate"), None)
    said = f" Its latest event says: {event['message'].rstrip('.')}." if event else ""
    if refused := _by_resource_quota(inquiry, key, said) or _by_limit_range(inquiry, key):
        return refused
    if event:
        return Answer("stuck", "NoPods", f"It has no pods.{said}", ("Correct what that event names.",))
    if inquiry.case.is_recent(admitted_at(obj)):
        return Answer("admitted", "Starting", "It has no pods yet. If that lasts a minute, ask again.")
    unread = [kind for kind in ("Event", "ResourceQuota") if kind in inquiry.hidden]
    not_seen = (f"The namespace's {listing(f'{kind}s' for kind in unread)} could not be read.",) * bool(unread)
    cause = "It has no pods. They may be refused, or it may be between two tries."
    owner, administrator = ((), (NO_PODS_REMEDY,)) if "Event" in unread else ((NO_PODS_REMEDY,), ())
    return Answer("stuck", "NoPods", cause, owner, administrator, certain=False, not_seen=not_seen)
