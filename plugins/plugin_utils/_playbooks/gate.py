"""The options with which site.yml, and a role that runs alone, pass the gate of quota_plan."""

from __future__ import annotations

from typing import Any

from ansible.module_utils.common.validation import check_type_list

from ...module_utils._k8s.kinds import Obj, dig, pick
from ...module_utils._parts.steps import QUEUES
from .._plan.digests import is_released
from . import approval, options
from .options import Read

# These have a playbook to themselves, so its digest and its reports are theirs.
_WHOLE_RUNS = ("operator_upgrade", "uninstall")
# The parts whose roles name them otherwise.
_PARTS = {"operator_upgrade": "operator", "gpu_nodes": "nodes"}
_OF_DELETE_JOBS = ("deletes-jobs", "strands-pending-work")


def part_of(read: Read, role: str) -> Any:
    """A fault is left for the plan to tell, since Ansible buries what a lookup raises."""
    if fault := options.fault_of_role(read, role):
        return {"refusal": fault}
    return _value(read, f"__{role}_part")


def enabled_parts(read: Read, enabled: Obj) -> Obj:
    return {name: _value(read, f"__kueue_site_{name}") for name, is_enabled in enabled.items() if is_enabled}


def of_queues(read: Read) -> Obj:
    """In site.yml, the plan of the queues is that of the whole installation."""
    given = options.of_queues(read)
    if not (site := _value(read, "__kueue_site_parts")):
        return given
    digest = approval.approved(read).get("digest") if approval.is_held(read) else None
    # The artifacts of release 1.0 have two digests, and tasks/hold_to_approval.yml compares those.
    return given | {"_parts": site} | ({"approved_digest": digest} if digest and not is_released(digest) else {})


def to_apply_queues(read: Read) -> Obj:
    # In check mode the earlier steps have written nothing, so the plan has to foresee them still.
    step = {} if _value(read, "ansible_check_mode") else {"_step": QUEUES}
    return of_queues(read) | step | pick(_value(read, "kueue_queues_result"), "_first_plan")


def is_due(read: Read) -> bool:
    """For an add-on. In site.yml it writes nothing in a check, and only waits when the plan had no step."""
    if not _value(read, "__kueue_site_parts"):
        return True
    return bool(_value(read, "__kueue_site_plan")["_steps"]) and not _value(read, "ansible_check_mode")


def before(read: Read, step: str, role_part: str) -> Obj:
    """For a plan of this step and of those that follow it. It writes nothing itself."""
    if _value(read, "__kueue_site_parts"):
        return of_queues(read) | {"_step": step, "_first_plan": _value(read, "__kueue_site_plan")["_first_plan"]}
    last = _value(read, "__kueue_gate") or {}
    names = ("allow", "show", *(("approved_digest", "reports") if role_part in _WHOLE_RUNS else ()))
    given = options.answered(pick(options.of_queues(read, names), *names))
    part = _value(read, f"__kueue_{role_part}_part")
    if role_part == "openshift_ai" and _value(read, "ansible_check_mode"):
        # The queues may be only planned. The role's own task checks against that plan.
        part = part | {"options": part["options"] | {"check_queues": False}}
    follows = pick(last, "_first_plan") if step in (dig(last, "_steps") or [])[1:] else {}
    return given | {"apply": True, "_parts": {_PARTS.get(role_part, role_part): part}, "_step": step} | follows


def before_uninstall(read: Read, delete_jobs: bool) -> Obj:
    """A check shows the risks without failing, unless it is to try an approval."""
    given = before(read, "uninstall", "uninstall")
    allow = check_type_list(given.get("allow") or []) + (list(_OF_DELETE_JOBS) if delete_jobs else [])
    return given | {"allow": allow, "apply": "approved_digest" in given or not _value(read, "ansible_check_mode")}


def _value(read: Read, name: str) -> Any:
    return read(name).get(name)
