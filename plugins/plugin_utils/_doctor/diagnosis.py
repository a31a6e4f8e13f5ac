"""The diagnosis: a pure function of a snapshot and of what else was read."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj
from ...module_utils._k8s.snapshot import Snapshot
from ...module_utils._k8s.wording import counted, listing, nearest
from ...module_utils._kueue.installation import Installation
from ...module_utils._kueue.releases import version_text
from .._inputs.installation import override, read_installation
from .._plan.codes import CODES
from .._plan.gate import is_among
from .case import Case, Result
from .components import check_component
from .jobs import check_jobs
from .pods import check_pods
from .profiles import check_profiles
from .queues import check_configuration, check_default_queue, check_namespaces, check_queues
from .workloads import OVERDUE, check_workloads, waiting_rows

FORMAT = 1


class Check(NamedTuple):
    run: Callable[[Case], Result]
    needs: tuple[str, ...] = ()  # kinds of the snapshot; with one of them unread it would find what is not so
    essential: bool = False  # not being able to run it fails the task
    needs_settings: bool = False  # Kueue's frameworks and the namespaces that it manages


_SETTINGS = ("ConfigMap", "Kueue")
_QUEUES = ("ClusterQueue", "LocalQueue")
_MODEL = (*_QUEUES, "Workload", "Namespace", "Cohort", "ResourceFlavor", "AdmissionCheck", "Topology")
CHECKS = {
    "operator": Check(partial(check_component, "operator")),
    "cert-manager": Check(partial(check_component, "cert-manager")),
    "kueue-resource": Check(partial(check_component, "kueue-resource")),
    "controller": Check(partial(check_component, "controller"), essential=True),
    "webhook": Check(partial(check_component, "webhook")),
    "queues": Check(check_queues, _QUEUES, essential=True),
    "configuration": Check(check_configuration, (*_MODEL, "Node", "DaemonSet", "ClusterPolicy", "LimitRange")),
    "namespaces": Check(check_namespaces, ("Namespace", "LocalQueue"), needs_settings=True),
    "jobs": Check(
        check_jobs,
        ("Namespace", "LocalQueue", "Workload", "WorkloadPriorityClass", "PriorityClass"),
        needs_settings=True,
    ),
    "workloads": Check(check_workloads, (*_MODEL, "LimitRange", "RuntimeClass"), essential=True),
    "pods": Check(check_pods, ("Workload",)),
    "openshift-ai": Check(partial(check_component, "openshift-ai")),
    "dashboard": Check(partial(check_component, "dashboard")),
    "default-queue": Check(check_default_queue, (*_QUEUES, "ResourceFlavor", "DataScienceCluster")),
    "hardware-profiles": Check(check_profiles, (*_QUEUES, "Namespace", "Cohort", "ResourceFlavor")),
}


@dataclass(frozen=True)
class Diagnosis:
    data: Obj
    errors: list[Finding]  # those that are not ignored

    @property
    def overdue(self) -> set[str]:
        """Workloads that deserve a second look: the room for them may have come free a moment ago."""
        return {key for finding in self.errors if finding.code == OVERDUE for key in finding.workloads}


def installation_of(snapshot: Snapshot, scheduler: Obj) -> tuple[Installation, list[Finding]]:
    read = read_installation(snapshot)
    if "managed_namespaces" in read.assumed and "Kueue" not in (snapshot.served or ()):
        scheduler = {"namespaces": "all", **scheduler}  # only the Red Hat build has namespaces opt in by default
    return override(read, scheduler)


def diagnose(case: Case, ignore: Collection[str] = (), overdue_before: Collection[str] | None = None) -> Diagnosis:
    """`overdue_before` is from an earlier look, if there was one. What is overdue only now is no error."""
    checks: list[Obj] = []
    heeded = list(_unknown_codes(ignore))
    ignored: list[Finding] = []
    for name, check in CHECKS.items():
        result = _run(check, case)
        findings = [_confirmed(finding, overdue_before) for finding in result.findings]
        if result.status == "unreadable" and not (check.needs and case.too_deep):
            findings.append(_not_checked(name, check, result))
        not_ignored = [one for one in findings if not is_among(one, ignore)]
        heeded += not_ignored
        ignored += [one for one in findings if is_among(one, ignore)]
        checks.append({"name": name, **_standing(result, not_ignored)})
    heeded.sort(key=lambda finding: finding.severity != "error")
    errors = errors_in(heeded)
    explained = case.has_queues and case.snapshot.unreadable.keys().isdisjoint(CHECKS["workloads"].needs)
    cluster = {"id": case.snapshot.cluster_id, "server": case.snapshot.server, "source": "cluster"}
    if case.has_queues and "version" not in case.installation.assumed:
        cluster["kueue_version"] = version_text(case.installation.version)
    data = {
        "format": FORMAT,
        "verdict": _without_rights(case, errors)
        or _verdict(len(errors), len(heeded) - len(errors), len(ignored), checks),
        "cluster": cluster,
        "checks": checks,
        "findings": [finding.as_data() for finding in heeded],
        "ignored": [finding.as_data() for finding in ignored],
        "waiting": waiting_rows(case) if explained and not case.too_deep else [],
    }
    return Diagnosis(data, errors)


def _run(check: Check, case: Case) -> Result:
    if check.needs and not case.has_queues:
        return Result("not_installed", "the cluster does not serve Kueue's kinds")
    if check.needs and case.too_deep:
        findings = case.too_deep if check.run is check_queues else []
        return Result("unreadable", "A chain of cohorts is too deep to simulate.", findings)
    unreadable = case.snapshot.unreadable
    needs = check.needs + _SETTINGS * (check.needs_settings and "frameworks" in case.installation.assumed)
    if (missing := [kind for kind in needs if kind in unreadable]) and set(missing) <= set(case.forbidden):
        return Result("unreadable", f"This account may not list {listing(missing, 10)} in the whole cluster.")
    if reasons := dict.fromkeys(unreadable[kind] for kind in needs if kind in unreadable):
        return Result("unreadable", " ".join(reasons))
    return check.run(case)


def _confirmed(finding: Finding, overdue_before: Collection[str] | None) -> Finding:
    if finding.code == OVERDUE and overdue_before is not None and set(finding.workloads).isdisjoint(overdue_before):
        return replace(finding, severity="warning")
    return finding


def _not_checked(name: str, check: Check, result: Result) -> Finding:
    message = f"This could not be checked. {result.detail[:600]}"
    remedy = "Give this account the right to get and list that kind, or mend the API that fails."
    return Finding("not-checked", "error" if check.essential else "warning", name, message, remedy)


def _standing(result: Result, heeded: list[Finding]) -> Obj:
    """A check that could not read everything, or whose findings are ignored, is never called healthy."""
    found = [finding for finding in heeded if finding.code != "not-checked"]
    codes = listing(dict.fromkeys(finding.code for finding in found or result.findings))
    if any(finding.severity == "error" for finding in found):
        return {"status": "broken", "detail": codes}
    if result.findings and result.status != "unreadable":
        return {"status": "warning" if found else "ignored", "detail": codes}
    return {"status": result.status, "detail": result.detail[:600]}


def _unknown_codes(ignore: Collection[str]) -> Iterator[Finding]:
    for code in sorted({entry.partition(":")[0] for entry in ignore} - CODES.keys()):
        close = nearest(code, CODES)
        remedy = f"Did you mean {close}?" if close else "Use a finding's code, or code:subject."
        yield Finding("unknown-code", "warning", "ignore", f'No finding has the code "{code}".', remedy)


def _without_rights(case: Case, errors: list[Finding]) -> Obj | None:
    """Such a run still fails, or a schedule would not notice that it has gone blind. But nothing is called broken."""
    forbidden = list(dict.fromkeys([*(kind for kind in _MODEL if kind in case.forbidden), *case.forbidden]))
    if case.component("controller").forbidden and "Deployment" not in forbidden:
        forbidden.append("Deployment")
    if not (errors and forbidden) or case.snapshot.served is None or any(one.code != "not-checked" for one in errors):
        return None
    summary = (
        f"This account may not list {listing(forbidden)} in the whole cluster, so the doctor cannot tell whether "
        "Kueue is healthy. To ask about one job, run explain.yml with -e kueue_job=NAMESPACE/NAME. "
        "It needs rights only in that namespace."
    )
    return {"status": "incomplete", "summary": summary}


def _verdict(errors: int, warnings: int, ignored: int, checks: list[Obj]) -> Obj:
    counts = ((errors, "error"), (warnings, "warning"), (ignored, "ignored finding"))
    found = listing(counted(count, noun) for count, noun in counts if count)
    unread = listing(check["name"] for check in checks if check["status"] == "unreadable")
    status = "broken" if errors else "incomplete" if unread else "healthy"
    lead = "" if errors else "Nothing that could be read is broken." if unread else "Nothing is broken."
    parts = (lead, found and f"{found}.", unread and f"Not checked: {unread}.")
    return {"status": status, "summary": " ".join(filter(None, parts))}
