"""A job with no unfinished Workload: it has ended, wants no pods, runs outside Kueue or was never taken on."""

from __future__ import annotations

from collections.abc import Iterator

from ....module_utils._health.job_reading import NOTEBOOK_STOPPED
from ....module_utils._jobs.jobs import submit
from ....module_utils._jobs.kinds import JOB_KINDS
from ....module_utils._jobs.pod_groups import group_name_of
from ....module_utils._jobs.status import end_of, has_ended, is_suspended
from ....module_utils._k8s.kinds import (
    PRIORITY_CLASS_LABEL,
    QUEUE_LABEL,
    Obj,
    Ref,
    annotations_of,
    awaits_admission,
    condition_of,
    dig,
    is_terminating,
    labels_of,
    ref_of,
)
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.workload_objects import key_of
from ..._plan.rehearsal import Rehearsal
from .admitted import trouble_text
from .answer import Answer, State, one_of
from .inquiry import Inquiry
from .lookup import Job

_OF_ADMINISTRATOR = {
    "NamespaceNotOptedIn": "Opt the namespace in to Kueue.",
    "FrameworkDisabled": "Turn on Kueue's framework for this kind of job.",
    "PriorityClassNotFound": "Create that priority class.",
}
_OF_OWNER = {
    "NoQueueName": f"Submit it again with the label {QUEUE_LABEL} set to one of the namespace's LocalQueues.",
    "PriorityClassNotFound": "Submit it again with a priority class that exists, or with none.",
}
_IS_KUEUE_UP = "See that Kueue runs, with doctor.yml, and read its log."


def without_workload(inquiry: Inquiry, job: Job) -> Answer:
    seen = [inquiry.objects[ref] for ref in job.parts if ref in inquiry.objects and ref.kind != "Workload"]
    own = inquiry.objects.get(job.ref) if job.ref.kind != "Workload" else None
    if (own and has_ended(own)) or (not own and all(map(has_ended, seen)) and (job.finished or seen)):
        return _finished(own or next(iter(seen), {}), job.finished)
    if own and is_terminating(own):
        return Answer("stopping", "Deleting", "It is being deleted.")
    if "Workload" in inquiry.hidden:
        cause = "Only its Workload says what Kueue does with it, and Workloads could not be read."
        return Answer("unknown", "NotSeen", cause, (), ("Bind kueue-batch-user-role to its owner.",), certain=False)
    live = [obj for obj in seen if obj["kind"] in JOB_KINDS and not has_ended(obj)]
    if not live or dig(live[0], "spec", "replicas") == 0:
        return _idle(inquiry, own or {})
    pods = [obj for obj in live if obj["kind"] == "Pod"]
    is_held = is_suspended(live[0]) or any(map(awaits_admission, pods))
    group = [pod for pod in pods[1:] if group_name_of(live[0])]
    answer = _not_taken_on(inquiry, job, [live[0], *group], is_held)
    return answer._replace(cause=" ".join([answer.cause, *map(trouble_text, inquiry.troubles_of(pods)[:1])]))


def _finished(obj: Obj, workloads: list[Obj]) -> Answer:
    ended = (obj and end_of(obj)) or (condition_of(workloads[-1], "Finished") if workloads else None) or {}
    words = (
        ended.get("type"),
        ended.get("reason"),
        dig(obj, "status", "phase"),
        dig(obj, "status", "jobDeploymentStatus"),
    )
    at = f" at {ended['lastTransitionTime']}" if ended.get("lastTransitionTime") else ""
    why = f" ({reason})" if (reason := ended.get("reason")) not in (None, "", "Failed", "Succeeded") else ""
    if "Failed" in words:
        return Answer("finished", "Failed", f"It failed{at}{why}.", ("Read its events and its pods' logs.",))
    if {"Complete", "Completed", "Succeeded"}.intersection(words):
        return Answer("finished", "Succeeded", f"It succeeded{at}.")
    return Answer("finished", "Finished", f"It ended{at}{why}.")


def _idle(inquiry: Inquiry, own: Obj) -> Answer:
    if own.get("kind") == "CronJob":
        return _between_runs(inquiry, own)
    if NOTEBOOK_STOPPED in annotations_of(own):
        return Answer("idle", "Stopped", "The workbench is stopped.", ("Start it.",))
    if dig(own, "spec", "replicas") == 0:
        return Answer("idle", "ScaledToZero", "It is scaled to zero replicas.", ("Scale it up.",))
    cause = "It has made no job with pods that could be seen, so Kueue has nothing to admit."
    return Answer("idle", "NoJob", cause, ("Read its status and its events.",), certain=not inquiry.hidden)


def _between_runs(inquiry: Inquiry, cron_job: Obj) -> Answer:
    if is_suspended(cron_job):
        return Answer("idle", "Suspended", "The CronJob is suspended.", ("Set its spec.suspend to false.",))
    cause = "The CronJob has no run at the moment."
    if inquiry.is_modelled:
        rehearsal = Rehearsal(inquiry.case.settled)
        rehearsal.submit([cron_job])
        world = rehearsal.world()
        run = world.jobs.get(str(ref_of(cron_job)))
        if run and (fate := run.submission.ignored or run.submission.refused):
            cause += f" Of its next run: {fate[1]}"
        elif run and run.keys[0] in world.workloads and world.simulation.never_admissible(run.keys[0]):
            cause += f" Its next run can never be admitted as things stand: {world.wait_of(run.keys[0]).cause}"
    return Answer("idle", "NoRun", cause)


def _not_taken_on(inquiry: Inquiry, job: Job, manifests: list[Obj], is_held: bool) -> Answer:
    """What it does is seen. Why it does so follows from Kueue's settings, which few accounts may read."""
    case, first = inquiry.case, manifests[0]
    state: State = "no_workload" if is_held else "outside_kueue"
    submission = submit(first, case.snapshot, case.installation, *manifests[1:])
    reason, cause = submission.ignored or submission.refused or ("", "")
    unknown = _unknown_rules(inquiry, first)
    if reason and not (unknown or reason == "PriorityClassUnreadable"):
        owner = (_OF_OWNER[reason],) if reason in _OF_OWNER else ()
        administrator = (_OF_ADMINISTRATOR[reason],) if reason in _OF_ADMINISTRATOR else ()
        is_refused = submission.refused and not inquiry.is_live
        return Answer("no_workload" if is_refused else state, reason, cause, owner, administrator, source="model")
    fate = "is held back" if is_held else "is not held back, and uses no quota"
    cause = f"{ref_of(first)} has no Workload. It {fate}."
    if event := next(iter(inquiry.events_of(job.parts)), None):
        cause += f" Its latest warning is {event['reason']}: {event['message'].rstrip('.')}."
    if QUEUE_LABEL not in labels_of(first):
        cause += f" It lacks the label {QUEUE_LABEL}, by which a job names its queue."
        return Answer(state, "NoQueueName", cause, (_OF_OWNER["NoQueueName"],), certain=not is_held)
    cause += " It is new, and Kueue may yet make one." * (is_held and inquiry.is_new(first))
    if not (unknown or reason):
        return Answer(state, "NoWorkload", f"{cause} No cause was found.", (), (_IS_KUEUE_UP,), certain=False)
    cause += f" The cause is not known. It may be that {one_of(_possible_causes(inquiry, first, is_held))}."
    not_seen = (f"This account could not read {listing(unknown or ['the priority classes'])}.",)
    ask = ("Run explain.yml for it, which then names the cause.",)
    return Answer(state, "NoWorkload", cause, (), ask, certain=False, not_seen=not_seen)


def _unknown_rules(inquiry: Inquiry, job: Obj) -> list[str]:
    """Plain files are taken to hold all that there is."""
    snapshot = inquiry.case.snapshot
    is_assumed = "frameworks" in inquiry.case.installation.assumed and snapshot.served is not None
    has_namespace = snapshot.get(Ref("Namespace", "", ref_of(job).namespace)) or "Namespace" not in inquiry.hidden
    return ["Kueue's settings"] * is_assumed + ["the namespace's labels"] * (not has_namespace)


def _possible_causes(inquiry: Inquiry, job: Obj, is_held: bool) -> Iterator[str]:
    """The Workloads of other jobs rule some out."""
    kinds = {key_of(obj).partition("/")[0] for ref, obj in inquiry.objects.items() if ref.kind == "Workload"}
    if is_held and (named := labels_of(job).get(PRIORITY_CLASS_LABEL)):
        yield f"the priority class {named} does not exist"
    if not kinds - {"Workload"}:
        yield "the namespace has not opted in to Kueue"
    if job["kind"] not in kinds:
        yield f"Kueue does not manage the kind {job['kind']}"
    yield "Kueue is down" if is_held else "it started before Kueue managed such jobs"
