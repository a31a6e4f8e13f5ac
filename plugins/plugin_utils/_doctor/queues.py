"""Queues, and the namespaces that use them. The plan's standing checks do most of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ...module_utils._k8s.finding import Finding, Severity
from ...module_utils._k8s.kinds import PLACEHOLDER_QUEUE, Obj, Ref, condition_of, is_terminating, name_of, ref_of
from ...module_utils._k8s.selectors import selects
from ...module_utils._k8s.wording import counted, listing
from ...module_utils._kueue.specs import CheckSpec
from ...module_utils._kueue.workload_objects import seconds_of
from ...module_utils._openshift_ai.default_queues import operator_made
from ...module_utils._openshift_ai.kinds import component_of
from .._plan.checks import names, resource_quotas, sight
from .._plan.checks.table import STANDING, of_admissions
from .._plan.world import Transition, queue_ref
from .case import Case, Result, sentence

_OF_QUEUES = (names.dangling_names, names.unusable_admission_checks, names.cohort_cycles)
_OF_NAMESPACES = (names.unmanaged_namespaces,)
_IS_KUEUE_UP = "See that Kueue's controller is running, and read its log."


def check_queues(case: Case) -> Result:
    queues = list(case.world.objects("ClusterQueue", "LocalQueue"))
    left_to_kueue = {("unusable-admission-check", str(ref)) for ref in _with_silent_checks(case)}
    explained = [
        one for check in _OF_QUEUES for one in check(case.world) if (one.code, one.subject) not in left_to_kueue
    ]
    subjects = {finding.subject for finding in explained}
    reasons = {str(ref_of(queue)): reason for queue in queues if (reason := _reported_fault(queue))}
    findings = [
        replace(one, message=f"{one.message} Kueue reports {reasons[one.subject]}.") if one.subject in reasons else one
        for one in explained
    ]
    for queue in queues:
        if is_terminating(queue):
            findings.append(_terminating(case, queue))
        elif ref_of(queue) not in case.world.stopped and str(ref_of(queue)) not in subjects:
            findings += _inactive(case, queue)
    if not queues:
        return Result("none", "there are no queues", findings)
    held = [str(ref) for ref in sorted(case.world.stopped) if ref.name != PLACEHOLDER_QUEUE]
    counts = (counted(len(case.snapshot.of(kind)), kind) for kind in ("ClusterQueue", "LocalQueue"))
    return Result("healthy", listing(counts) + f"; held on purpose: {listing(held)}" * bool(held), findings)


def check_configuration(case: Case) -> Result:
    """What would be a risk in a change is here already, and stops nothing."""
    world = case.world
    if not world.queues:
        return Result("none", "there are no ClusterQueues")
    findings = [
        *(finding for check in STANDING if check not in (*_OF_QUEUES, *_OF_NAMESPACES) for finding in check(world)),
        *of_admissions(world, world.reserving),
        *resource_quotas.blocked_work(world),
        *sight.unknown_version(Transition(world, world)),
        *sight.unknown_settings(Transition(world, world)),
    ]
    placeholder = str(queue_ref(PLACEHOLDER_QUEUE))
    warnings = [replace(one, severity="warning") for one in findings if one.subject != placeholder]
    nodes = counted(len(case.snapshot.of("Node")), "node")
    return Result("healthy", f"flavors, quotas and policies pass the plan's checks, with {nodes}", warnings)


def check_namespaces(case: Case) -> Result:
    findings = [finding for check in _OF_NAMESPACES for finding in check(case.world)]
    if selects(case.installation.managed_namespaces, {}):
        return Result("none", "namespaces need not opt in", findings)
    opted_in = [
        name
        for name, namespace in sorted(case.snapshot.named("Namespace").items())
        if case.world.manages(name) and not is_terminating(namespace)
    ]
    served = {ref.namespace for ref in case.snapshot.of("LocalQueue") if ref.name != PLACEHOLDER_QUEUE}
    findings += [
        Finding(
            "namespace-without-queue",
            "error",
            f"Namespace/{name}",
            f"Namespace {name} has opted in to Kueue but has no LocalQueue, so work there either waits for ever "
            "or runs outside any quota.",
            "Add the namespace to a team, or opt it out.",
        )
        for name in opted_in
        if name not in served
    ]
    if not opted_in:
        return Result("none", "no namespace has opted in", findings)
    return Result("healthy", f"{counted(len(opted_in), 'namespace')} opted in, each with a LocalQueue", findings)


def check_default_queue(case: Case) -> Result:
    world = case.world
    cluster = next(world.objects("DataScienceCluster"), None)
    if cluster is None:
        return Result("not_installed", "there is no DataScienceCluster")
    made = [name_of(queue) for queue in operator_made(list(world.objects("ClusterQueue")), component_of(cluster))]
    teams = [name for name in world.queues if name not in (*made, PLACEHOLDER_QUEUE)]
    findings = []
    for name in made if teams else ():
        namespaces = sorted({ref.namespace for ref in world.named_by.get(queue_ref(name), ())})
        status = world.queues.get(name)
        if namespaces and status and status.active and any(status.nominal.values()):
            message = (
                f"OpenShift AI made ClusterQueue {name} to hold the whole cluster, and it is open to namespace "
                f"{listing(namespaces)}. Work sent to it bypasses the quotas of {listing(teams)}."
            )
            remedy = "Run site.yml with self-managed queues, which closes it."
            findings.append(Finding("default-queue-bypasses-quota", "error", str(queue_ref(name)), message, remedy))
    return Result("healthy", "no queue of OpenShift AI bypasses a team's quota", findings)


def _with_silent_checks(case: Case) -> set[Ref]:
    """The queues whose inactive checks have no status at all. Users know and ignore these as queue-inactive."""
    silent: set[Ref] = set()
    reported: set[Ref] = set()
    for ref, check in case.snapshot.of("AdmissionCheck").items():
        if not CheckSpec.of(check, None).active:
            (reported if "status" in check else silent).update(case.world.named_by.get(ref, ()))
    return silent - reported


def _terminating(case: Case, queue: Obj) -> Finding:
    ref = ref_of(queue)
    reserving = [workload.key for workload in case.world.running.get(ref.name, ())] if not ref.namespace else []
    severity: Severity = "warning"
    if reserving:
        cause, remedy = f"it stays while {listing(reserving)} runs", "Wait for that work to end, or delete it."
    else:
        cause = f"it stays for the finalizer {listing(queue['metadata'].get('finalizers') or ())}"
        remedy = _IS_KUEUE_UP
        if "Workload" not in case.snapshot.unreadable:
            severity = case.severity_since(seconds_of(queue["metadata"]["deletionTimestamp"]))
    message = f"{ref} is Terminating and admits nothing more; {cause}."
    return Finding("queue-terminating", severity, str(ref), message, remedy).naming(reserving)


def _inactive(case: Case, queue: Obj) -> Iterator[Finding]:
    ref, active = ref_of(queue), condition_of(queue, "Active")
    generation = queue["metadata"].get("generation")
    if active is None or active.get("observedGeneration", generation) != generation:
        message = f"Kueue has not reported on {ref} since it was made or changed."
        yield Finding("queue-inactive", "warning", str(ref), message, _IS_KUEUE_UP)
    elif (reason := _reported_fault(queue)) and not _follows_its_cluster_queue(case, queue):
        message = f"{ref} is inactive ({reason}): {sentence(str(active.get('message') or 'no message')[:500])}"
        yield Finding("queue-inactive", "error", str(ref), message, "Create or repair what Kueue names.")


def _follows_its_cluster_queue(case: Case, queue: Obj) -> bool:
    """Then the ClusterQueue has the finding, or is held on purpose."""
    local = case.world.local_queues.get(ref_of(queue))
    exists = local is not None and local.cluster_queue in case.world.queue_specs
    return exists and _reported_fault(queue) == "ClusterQueueIsInactive"


def _reported_fault(queue: Obj) -> str:
    active = condition_of(queue, "Active")
    return str(active.get("reason") or "no reason") if active and active["status"] != "True" else ""
