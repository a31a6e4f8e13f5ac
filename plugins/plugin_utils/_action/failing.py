"""Fails a task so that its error is printed once, and its result stays whole for `register`, `rescue` and callbacks.

Left alone, Ansible prints the result as one line of JSON, with the whole plan. From 2.19 it prints the message before
that too. It has no setting that a collection could use against either.
"""

from __future__ import annotations

from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

from ...module_utils._k8s.kinds import Obj
from .results import how_to_allow, less_findings_in

# With this option, a playbook's lookup fails the next task. What a lookup raises itself, Ansible buries.
REFUSAL = "_refusal"
_DEFAULT_OUTPUTS = ("default", "ansible.builtin.default", "ansible.legacy.default", "awx_display")


class _Printed(AnsibleActionFail):  # type: ignore[misc]
    omit_exception_key = True  # Ansible prints [ERROR] from that key


def printed_once(task: Any, host: str, result: Obj, shown: str = "") -> Obj:
    """The result to return, unless this raises it. `shown` is the report that the task has printed."""
    is_crash = "module_stderr" in result or not result.get("msg")
    is_counted = result.get("changed") and task.ignore_errors  # the recap of 2.21 misses a change that is raised
    if not result.get("failed") or is_crash or is_counted or not (_is_final(task) and _is_default_output()):
        return result
    display, message = Display(), str(result["msg"])
    text = f"fatal: [{host}]: FAILED! => {less_findings_in(shown, message)}{how_to_allow(message)}"
    display.display(text, color=constants.COLOR_ERROR, stderr=_failures_go_to_stderr())
    # Of a loop, Ansible prints the items' results in place of the task's. This one has none.
    task.loop = [host]
    result = result | {"results": []} | ({"changed": False} if task.changed_when else {})
    if not hasattr(AnsibleActionFail, "omit_exception_key"):
        return result
    for warning in result.pop("warnings", None) or ():  # Ansible drops those of a result that is raised
        display.warning(warning if isinstance(warning, str) else warning.event.msg)  # a module's comes as an object
    result.pop("exception", None)
    raise _Printed(message, result=result)


def _is_final(task: Any) -> bool:
    """Whether no keyword of the task may yet judge the result, try again or hide it."""
    keywords = (task.loop, task.loop_with, task.failed_when, task.until, task.retries, task.no_log, task.async_val)
    return not any(keywords) and list(task.changed_when or ()) in ([], [False])


def _failures_go_to_stderr() -> bool:
    """Ansible keeps a callback's options under the name by which it was loaded."""
    config, option = constants.config, "display_failed_stderr"
    loaded = (name for name in _DEFAULT_OUTPUTS if config.get_configuration_definition(option, "callback", name))
    return any(config.get_config_value(option, plugin_type="callback", plugin_name=name) for name in loaded)


def _is_default_output() -> bool:
    """Whoever gives -v, or chooses another format, gets just what Ansible prints."""
    is_playbook = "start_at_task" in context.CLIARGS
    return is_playbook and not Display().verbosity and constants.DEFAULT_STDOUT_CALLBACK in _DEFAULT_OUTPUTS
