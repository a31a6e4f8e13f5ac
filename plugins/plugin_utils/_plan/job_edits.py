"""What Kueue does when a job that has a Workload is applied again with other content."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from ...module_utils._jobs.jobs import Submission
from ...module_utils._jobs.kinds import is_bare_workload
from ...module_utils._k8s.finding import Finding
from ...module_utils._k8s.kinds import Obj, dig, ref_of
from ...module_utils._kueue.priorities import POD_PRIORITY_CLASS, priority_class_of
from ...module_utils._kueue.workload import Workload
from .update_strategy import surge_of
from .uptake_rules import Rules
from .work import Work

JOB_EDITED = "JobEdited"  # as the reason of an eviction
_SUBMIT_AGAIN = "Delete the job and submit it again."


class Edit(NamedTuple):
    workload: Workload  # as it will be
    replaces: bool = False  # the job is stopped, and queues anew
    notes: tuple[Finding, ...] = ()  # on what does not come out as the manifest says


def edits_of(job: Obj, wanted: Submission, present: Mapping[str, Workload], work: Work) -> Iterator[Edit]:
    """For each Workload of the job that is there already, and that the manifest changes or is at odds with."""
    for workload in wanted.workloads:
        if (was := present.get(workload.key)) is None:
            continue
        edit = _edit_of(job, was, workload, work.workloads.get(was.key))
        if edit == Edit(was) or job["kind"] == "CronJob":  # which leaves the run that it has made alone
            continue
        if is_bare_workload(job) or f"{was.key}/".startswith(f"{wanted.key}/"):
            yield edit
        else:
            message = f"{wanted.key} asks for something else than {was.key}, which it made. That is not simulated."
            remedy = f"Try the edit on {was.key} in a what-if."
            yield Edit(was, notes=(_note(was.key, message, remedy, f"the edit of {wanted.key} is not simulated"),))


def refusal_of(wanted: Submission, key: str) -> Iterator[Finding]:
    """About a job that has a Workload, and would get none as the manifest has it."""
    reason, message = wanted.refused or wanted.ignored or ("", "")
    if wanted.refused or reason == "NoQueueName":
        message = f"{key} keeps the Workload that it has, as this manifest would get none. {message}"
        yield _note(key, message, "Correct the manifest.")


class Replicas(NamedTuple):
    """A cluster's Deployment has a Workload for each pod."""

    new: Submission
    kept: list[str]
    stopped: list[str]  # before the new ones are made


def as_its_pods(job: Obj, wanted: Submission, known: Container[str], rules: Rules, work: Work) -> Replicas:
    """If its pods change, all of its replicas are new. They start beside the old, unless its strategy has no surge."""
    stored = rules.snapshot.get(ref_of(job)) if job["kind"] == "Deployment" else None
    pods = work.pods.get(ref_of(job), ()) if stored else ()
    keys = [key for pod in pods if (key := work.workload_of(pod)) and key in known]
    if not (stored and keys):
        return Replicas(wanted, [], [])
    if all(was == now for was, now in zip(rules.submission_of([stored]).workloads[:1], wanted.workloads, strict=False)):
        return Replicas(replace(wanted, workloads=wanted.workloads[len(keys) :]), keys, [])
    stays = surge_of(job, len(wanted.workloads)) or dig(job, "spec", "paused") is True
    return Replicas(wanted, [], [] if stays else keys)


def _edit_of(job: Obj, present: Workload, wanted: Workload, stored: Obj | None) -> Edit:
    """`stored` is the Workload object, where the snapshot has it."""
    is_bare = is_bare_workload(job)
    if job["kind"] == "Pod":  # webhooks may have added to its spec, which cannot be edited
        wanted = replace(wanted, pod_sets=present.pod_sets)
    resized = _is_resized(present, wanted, stored)
    reclassed = wanted.priority_class != present.priority_class
    rolls_out = job["kind"] == "Deployment" and reclassed
    stops = (resized and "ElasticJobs" not in present.unmodelled) or rolls_out or (present.active and not wanted.active)
    if present.admission and stops:
        return Edit(wanted, replaces=True)

    notes = list(_without_effect(present, wanted, resized))
    edited = replace(present, active=wanted.active) if is_bare else present
    if reclassed and (why := _why_priority_is_fixed(present, wanted, stored)):
        notes.append(_note(present.key, f"{present.key} keeps the priority {present.priority}: {why}.", _SUBMIT_AGAIN))
    elif reclassed or is_bare:  # a job follows the name of its class, and not its value
        edited = replace(edited, priority=wanted.priority, priority_class=wanted.priority_class)
    if not present.admission:
        edited = replace(edited, local_queue=wanted.local_queue)
        if resized or _placement(present) != _placement(wanted):
            edited = replace(
                edited, pod_sets=wanted.pod_sets, unmodelled=wanted.unmodelled, claim_fault=wanted.claim_fault
            )
    return Edit(edited, notes=tuple(notes))


def _note(key: str, message: str, remedy: str, doubt: str = "") -> Finding:
    return Finding("job-edited", "warning", key, message, remedy, doubt=doubt).naming([key])


def suspension_note(key: str) -> Finding:
    return _note(
        key,
        f"{key} runs, and its manifest says that it is suspended. Applying that stops its pods, "
        "and Kueue starts them again at once.",
        "Leave `suspend` out of the manifest. To pause the job, set `active: false` in its Workload.",
    )


def _without_effect(present: Workload, wanted: Workload, resized: bool) -> Iterator[Finding]:
    key = present.key
    if present.admission and wanted.local_queue != present.local_queue:
        message = f"{key} is admitted, so it stays in LocalQueue {present.local_queue}."
        yield _note(key, f"{message} Kueue moves only a job that waits to {wanted.local_queue}.", _SUBMIT_AGAIN)
    if present.admission and resized:
        message = f"{key} is elastic, and the plan cannot tell what its new size takes from other work."
        yield _note(key, message, "Try that size as a new job in a what-if.", f"the new size of {key} is not simulated")


def _why_priority_is_fixed(present: Workload, wanted: Workload, stored: Obj | None) -> str:
    """As a clause. Empty if it follows the job's new class."""
    named = priority_class_of(dig(stored, "spec") or {})
    if not wanted.priority_class:
        return "Kueue refuses to take a priority class away"
    if named.name and named.kind == POD_PRIORITY_CLASS:
        return "it has that from the PriorityClass of its pods"
    return "Kueue adds no priority class to a job that runs" if present.admission and not present.priority_class else ""


def _is_resized(present: Workload, wanted: Workload, stored: Obj | None) -> bool:
    """A count may be the one asked for, or what is left of it, or what a partial admission gave."""
    if [one.on_node for one in present.pod_sets] != [one.on_node for one in wanted.pod_sets]:
        return sorted(_sizes(present)) != sorted(_sizes(wanted))  # the roles of a pod group come in any order
    counts = [[one.count for one in present.admission.pod_sets]] if present.admission else []
    asked = [entry.get("count", 1) for entry in dig(stored, "spec", "podSets") or ()]
    return [one.count for one in wanted.pod_sets] not in (asked or [one.count for one in present.pod_sets], *counts)


def _sizes(workload: Workload) -> list[tuple[tuple[tuple[str, int], ...], int]]:
    return [(one.on_node, one.count) for one in workload.pod_sets]


def _placement(workload: Workload) -> list[object]:
    return [(one.min_count, one.node_selector, one.affinity, one.tolerations) for one in workload.pod_sets]
