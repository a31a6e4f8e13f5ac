"""Words for what bears on a wait although the job's manifest does not show it."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator

from ...module_utils._jobs.ignored_labels import cause_of, remedy_of
from ...module_utils._k8s.kinds import PRIORITY_CLASS_LABEL, QUEUE_LABEL, Ref
from ...module_utils._k8s.quantity import format_amount
from ...module_utils._kueue.workload import AddedRequest, IgnoredLabel, Violation, Workload
from .._scheduler.reasons import values as reasons
from .explanation import Contributor, Explanation, never

MISPLACED_PRIORITY = "PriorityLabelIgnored"


def invalid_resources(violation: Violation | None) -> Explanation:
    if violation is None:
        return never("InvalidResources", "it has no pods.", "Correct the job's requests and limits.")
    blamed = tuple(_of_violation(violation))
    remedy = "" if blamed else "Correct the job's requests and limits."
    return never("InvalidResources", f"{violation}.", remedy).with_contributors(blamed)


def _of_violation(violation: Violation) -> Iterator[Contributor]:
    resource, bound, default = violation.resource, violation.bound_source, violation.request_source
    if bound and violation.code == "AboveLimit":
        cause = f"That limit comes from {_named(bound)}, which gives it to each container that states none."
        remedy = f"Give the container a {resource} limit of its own, or raise the default of {_named(bound)}."
        yield Contributor("LimitRangeDefaultLimit", str(bound), cause, remedy)
    elif bound:
        which, ask, change = ("maximum", "less", "raise") if violation.code == "AboveMaximum" else _TOO_LITTLE
        scope = "" if violation.is_of_pod else ", and bounds a container's limit as well as its request"
        cause = f"That {which} comes from {_named(bound)}{scope}."
        remedy = f"Ask for {ask} {resource}, or {change} the {which} of {_named(bound)}."
        yield Contributor("LimitRangeBound", str(bound), cause, remedy)
    if default:
        cause = f"The container does not state that amount itself: it is the default of {_named(default)}."
        remedy = f"Give the container a request and a limit of its own for {resource}."
        yield Contributor("LimitRangeDefaultRequest", str(default), cause, remedy)


_TOO_LITTLE = "minimum", "more", "lower"


def of_requests(reason: reasons.Reason, workload: Workload) -> Iterator[Contributor]:
    """What has added to the requests that the reason is about."""
    is_uncovered = isinstance(reason, reasons.NotCovered)
    for added in added_requests(workload, _resources_of(reason)):
        if added.amount or is_uncovered:
            yield of_added_request(added, is_uncovered)


def added_requests(workload: Workload, resources: Collection[str]) -> Iterable[AddedRequest]:
    """The API server writes a LimitRange's defaults into a Pod, so there they look like its own."""
    is_pod = workload.key.startswith("Pod/")
    return dict.fromkeys(
        added._replace(is_stated=False)
        for pod_set in workload.pod_sets
        for added in pod_set.added
        if added.resource in resources and (is_pod or not added.is_stated)
    )


def of_added_request(added: AddedRequest, is_uncovered: bool = False) -> Contributor:
    source, amount = added.source, f"{format_amount(added.resource, added.amount)} {added.resource}"
    if source is None:
        cause = f"Kueue's settings charge each pod {amount} for another resource or a device that it asks for."
        return Contributor("ChargedBySettings", "Kueue", cause, "")
    if source.kind == "RuntimeClass":
        return Contributor("RuntimeClassOverhead", str(source), f"{_named(source)} adds {amount} to each pod.", "")
    cause = f"{_named(source)} gives a request of {amount} to each container that states none."
    remedy = (
        f"Or take {added.resource} out of {_named(source)}."
        if is_uncovered
        else f"If the job needs less {added.resource} than that, state its own request."
    )
    return Contributor("LimitRangeDefaultRequest", str(source), cause, remedy)


def _resources_of(reason: reasons.Reason) -> Collection[str]:
    match reason:
        case reasons.NotCovered(resources):
            return resources
        case reasons.InvalidResources(violation) if violation and violation.is_of_pod:
            return [violation.resource] * (violation.code == "AboveMaximum")
        case reasons.NoFlavor() | reasons.PodSetsExceedTogether():
            return [excess.key[1] for excess in reason.excesses]
        case reasons.InsufficientQuota():
            return [shortage.key[1] for shortage in reason.shortages]
        case reasons.NeverPlaced(misfits):
            return [misfit.resource for misfit in misfits]
        case reasons.NoRoom():
            return [scarcity.misfit.resource for scarcity in reason.scarcities]
    return ()


def of_labels(workload: Workload, is_permanent: bool = False) -> Iterator[Contributor]:
    """Why it has its queue and its priority, where its owner may expect others."""
    if workload.by_default is not False:
        yield _default_queue(workload, is_permanent)
    for ignored in workload.ignored_labels:
        if ignored.label == QUEUE_LABEL or not is_permanent:  # no priority ends such a wait
            yield of_ignored_label(ignored, workload)


def of_ignored_label(ignored: IgnoredLabel, workload: Workload) -> Contributor:
    """Its subject is what the label was meant to name."""
    if ignored.label == PRIORITY_CLASS_LABEL:
        cause = f"{cause_of(ignored)} So the job has priority {workload.priority}."
        return Contributor(MISPLACED_PRIORITY, f"WorkloadPriorityClass/{ignored.value}", cause, remedy_of(ignored))
    cause = f"{cause_of(ignored)} So the job is in LocalQueue {workload.local_queue}."
    meant = Ref("LocalQueue", workload.namespace, ignored.value)
    return Contributor("QueueLabelIgnored", str(meant), cause, remedy_of(ignored))


def _default_queue(workload: Workload, is_permanent: bool) -> Contributor:
    queue = f"LocalQueue {workload.namespace}/{workload.local_queue}"
    rule = 'a LocalQueue named "default" takes every new job in its namespace that has no queue label'
    cause = (
        f"It names no queue, so {queue} took it and suspends it until it is admitted: {rule}."
        if workload.by_default
        else f"It is in {queue}, and {rule}."
    )
    remedy = f"To queue it elsewhere, label it {QUEUE_LABEL}. To leave such jobs outside Kueue, rename that LocalQueue."
    subject = workload.local_queue_ref
    return Contributor("DefaultLocalQueue", str(subject), cause, remedy * is_permanent)


def _named(ref: Ref) -> str:
    """It is in the job's own namespace, if in any."""
    return f"{ref.kind} {ref.name}"
