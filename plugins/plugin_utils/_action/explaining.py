"""From the options of job_info, and what was read, to an inquiry."""

from __future__ import annotations

from dataclasses import replace

from ...module_utils._k8s.capacity import GPU_RESOURCES
from ...module_utils._k8s.finding import Finding, errors_in
from ...module_utils._k8s.kinds import Obj, Ref
from ...module_utils._k8s.snapshot import Snapshot
from .._doctor.diagnosis import installation_of
from .._doctor.job.inquiry import Inquiry, inquiry_of_cluster, inquiry_of_snapshot
from .._inputs.files.locating import Files
from .._inputs.history.csv_file import load_history
from .._inputs.moments import read_at
from .._plan.cohort_depth import too_deep
from .base import ActionError
from .forecasting import spelling_of
from .results import refusal


def inquiry_of(
    options: Obj,
    asked: Ref,
    snapshot: Snapshot,
    of_snapshot: list[Finding],
    files: Files,
    evidence: Obj | None = None,
    now: int = 0,
) -> Inquiry:
    """A cluster gives `evidence`, and files need `now`."""
    if evidence and options["at"] is not None:
        raise ActionError("at: a cluster can be asked only about the present. Leave it out, or give a snapshot.")
    installation, of_scheduler = installation_of(snapshot, options["scheduler"])
    at, of_time = read_at(options["at"], snapshot.taken_at or now)
    findings = [*of_snapshot, *of_scheduler, *of_time, *too_deep(snapshot, "cluster" if evidence else "snapshot")]
    history = None
    if options["history"] is not None:
        history = load_history(options["history"], files, spelling_of(options, GPU_RESOURCES[0]))
        findings += history.findings
    if errors := errors_in(findings):
        raise ActionError(refusal(errors, "Nothing was explained."))
    if evidence:
        inquiry = inquiry_of_cluster(snapshot, installation, asked.namespace, evidence)
    else:
        inquiry = inquiry_of_snapshot(snapshot, installation, asked.namespace, at)
    return replace(inquiry, history=history.work if history else None)
