"""What is checked before a run's first module, and without a task of its own.

A fault becomes an option of that module, whose action then fails with it. Each playbook describes itself in
__kueue_run: whether it `writes` and with which `warning_if_writing`, whether it lets a `canary` go first, the variables
that it `needs`, and the `role` whose variables are to be checked.
"""

from __future__ import annotations

from collections.abc import Callable

from ansible.module_utils.parsing.convert_bool import boolean

from ...module_utils._k8s.errors import BadInput
from ...module_utils._k8s.kinds import Obj
from .._action.failing import REFUSAL
from . import approval, fleet, gate, options, slips
from .variables import Variables

_RUN = "__kueue_run"


def connection(variables: Variables, *offline_with: str) -> Obj:
    return _of_playbook(variables, lambda: fleet.connection(variables, *offline_with))


def connection_of_plan(variables: Variables) -> Obj:
    return _of_playbook(variables, lambda: fleet.connection_of_plan(variables))


def without_cluster(variables: Variables) -> Obj:
    """A host of a fleet need not name a cluster that is never contacted."""
    return _of_playbook(variables, lambda: options.of_plugin(variables, "connection", folder="doc_fragments"))


def queues(variables: Variables) -> Obj:
    given = options.of_queues(variables)
    return given | _of_role(variables, given["apply"])


def plan_of_queues(variables: Variables) -> Obj:
    return gate.of_queues(variables) | _of_role(variables, writes=False)


def writes_of_queues(variables: Variables) -> Obj:
    return gate.to_apply_queues(variables) | _of_role(variables, writes=True)


def step(variables: Variables, name: str, role_part: str) -> Obj:
    return gate.before(variables, name, role_part) | _of_role(variables, writes=True)


def _of_playbook(variables: Variables, connection_options: Callable[[], Obj]) -> Obj:
    run = variables(_RUN).get(_RUN, {})
    try:
        _require_no_stray_digest(variables, run.get("writes"))
        if "warning_if_writing" in run and boolean(run["writes"], strict=False):
            variables.warn(run["warning_if_writing"])
        if run.get("canary"):
            fleet.let_canary_go_first(variables, variables.warn)
        approval.require_artifact(variables)
        for name, remedy in run.get("needs", {}).items():
            if not options.answered(variables(name)):
                raise BadInput(f"{name} is not set", remedy)
        if "role" in run and (fault := options.fault_of_role(variables, run["role"])):
            raise BadInput(fault)
        return connection_options()
    except BadInput as error:
        return {REFUSAL: str(error)}


def _of_role(variables: Variables, writes: object) -> Obj:
    """For a role in a playbook of the user's own."""
    try:
        if _RUN not in variables.raw:
            _require_no_stray_digest(variables, writes)
    except BadInput as error:
        return {REFUSAL: str(error)}
    return {}


def _require_no_stray_digest(variables: Variables, writes: object) -> None:
    is_check = variables("ansible_check_mode").get("ansible_check_mode")
    if refusal := slips.check(variables, boolean(writes, strict=False) and not is_check):
        raise BadInput(refusal)
