"""The options of job_info, and the name of the job that it is asked about."""

from __future__ import annotations

from typing import Any

from .._k8s.errors import BadInput
from .._k8s.kinds import Ref
from .._k8s.names import DNS_LABEL

# The action and the module that reads for it bear one name, so they take the same options.
JOB_SPEC: dict[str, dict[str, Any]] = {
    "job": {"type": "str"},
    "snapshot": {"type": "list", "elements": "raw"},
    "at": {"type": "raw"},
    "scheduler": {"type": "dict", "default": {}},
    "history": {"type": "str"},
    "date_order": {"type": "str", "choices": ["day_first", "month_first", "year_first"]},
    "decimal_mark": {"type": "str", "choices": ["point", "comma"]},
    "duration_unit": {"type": "str", "choices": ["seconds", "minutes", "hours", "days"]},
    "time_zone": {"type": "str"},
    "reports": {"type": "list", "elements": "path", "default": []},
    "show": {"type": "bool", "default": True},
}
_FORMS = "Give it as NAMESPACE/NAME or KIND/NAMESPACE/NAME, as in -e kueue_job=vision/train."


def job_named(text: str | None) -> Ref:
    """Its kind is empty unless it was given. The number that a plan adds for one replica is dropped."""
    parts = (text or "").strip().split("/")
    if parts == [""]:
        raise BadInput("job: no job is named", _FORMS)
    if len(parts) == 4 and parts[3].isdecimal():
        parts.pop()
    if len(parts) not in (2, 3) or not all(parts):
        raise BadInput(f"job: {str(text)[:300]!r} does not name a namespace and a job in it", _FORMS)
    job = Ref(*["", *parts][-3:])
    if not DNS_LABEL.matches(job.namespace):
        raise BadInput(f"job: {job.namespace[:300]!r} cannot be the name of a namespace", _FORMS)
    return job
