"""The operator, the controller and what surrounds them."""

from __future__ import annotations

from ...module_utils._k8s.finding import Finding, Severity
from .case import Case, Result, Status, sentence

COMPONENT_CODES = {
    "operator": "operator-unhealthy",
    "cert-manager": "cert-manager-unhealthy",
    "kueue-resource": "kueue-resource-unhealthy",
    "controller": "controller-unhealthy",
    "webhook": "webhook-without-endpoints",
    "openshift-ai": "openshift-ai-unhealthy",
    "dashboard": "dashboard-kueue-off",
}
_STATUSES: dict[str, Status] = {
    "ready": "healthy",
    "absent": "not_installed",
    "unused": "none",
    "unreadable": "unreadable",
}


def check_component(name: str, case: Case) -> Result:
    component = case.component(name)
    if component.state in _STATUSES:
        missing = [_missing_controller(case)] if (name, component.state) == ("controller", "absent") else []
        return Result(_STATUSES[component.state], component.seen, missing)
    severity: Severity = "warning" if component.state == "doubtful" else "error"
    message = sentence(component.seen)
    if component.state == "unready" and case.is_recent(component.since):
        severity, message = "warning", f"{message} It has only just been made or changed, and may still come up."
    return Result(
        "healthy", "", [Finding(COMPONENT_CODES[name], severity, component.subject, message, component.remedy)]
    )


def _missing_controller(case: Case) -> Finding:
    resource = case.component("kueue-resource")
    if resource.state not in ("absent", "unreadable"):
        severity = case.severity_since(resource.since)
        message, remedy = "The operator has not made Kueue's controller.", "Mend the operator and the Kueue resource."
        return Finding("controller-unhealthy", severity, "Kueue/cluster", message, remedy)
    if resource.state == "absent" and case.component("operator").state not in ("absent", "unreadable"):
        message = "The operator is subscribed, but there is no Kueue resource, so Kueue does not run."
    elif case.has_queues:
        message = "Kueue's kinds are served, but its controller was not found, and without it nothing is admitted."
    else:
        message = "Kueue is not installed on this cluster."
    return Finding("kueue-not-installed", "error", "Kueue/cluster", message, "Install it with site.yml.")
