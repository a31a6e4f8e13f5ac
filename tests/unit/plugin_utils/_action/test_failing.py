from types import SimpleNamespace

import pytest
from ansible import constants, context
from ansible.errors import AnsibleActionFail
from ansible.plugins.loader import callback_loader
from ansible.utils.display import Display

from plugins.module_utils._k8s.finding import Finding
from plugins.plugin_utils._action.failing import printed_once
from plugins.plugin_utils._action.results import less_findings_in, refusal

KEYWORDS = (
    "loop",
    "loop_with",
    "failed_when",
    "until",
    "retries",
    "no_log",
    "async_val",
    "changed_when",
    "ignore_errors",
)
FAILED = {"failed": True, "changed": True, "msg": "It broke.", "written": ["a"]}


@pytest.fixture
def printed(monkeypatch):
    lines = []
    monkeypatch.setattr(context, "CLIARGS", {"start_at_task": None})
    monkeypatch.setattr(constants, "DEFAULT_STDOUT_CALLBACK", "default")
    monkeypatch.setattr(Display(), "display", lambda text, **_: lines.append(text))
    return lines


def ended(result, **keywords):
    try:
        return printed_once(SimpleNamespace(**dict.fromkeys(KEYWORDS) | keywords), "a", result)
    except AnsibleActionFail as raised:
        return raised.result


def test_the_message_is_printed_as_text_and_the_result_loses_nothing(printed):
    assert ended(FAILED) == FAILED | {"results": []}
    assert printed == ["fatal: [a]: FAILED! => It broke."]


@pytest.mark.parametrize("setting", ["true", "false"])
def test_it_goes_to_the_stream_that_ansible_is_told_to_use(printed, monkeypatch, setting):
    streams = []
    callback_loader.get("default", class_only=True)
    monkeypatch.setenv("ANSIBLE_DISPLAY_FAILED_STDERR", setting)
    monkeypatch.setattr(Display(), "display", lambda text, stderr=False, **_: streams.append(stderr))
    ended(FAILED)
    assert streams == [setting == "true"]


def test_a_task_that_never_changes_keeps_to_that(printed):
    assert ended(FAILED, changed_when=[False])["changed"] is False


@pytest.mark.parametrize("keyword", KEYWORDS)
def test_a_task_that_judges_repeats_hides_or_ignores_its_result_is_left_to_ansible(printed, keyword):
    assert (ended(FAILED, **{keyword: ["given"]}), printed) == (FAILED, [])


@pytest.mark.parametrize("result", [{"msg": "Done."}, {"failed": True}, FAILED | {"module_stderr": "Traceback"}])
def test_so_are_a_success_and_a_crash(printed, result):
    assert (ended(result), printed) == (result, [])


@pytest.mark.parametrize(
    "setting",
    [
        (constants, "DEFAULT_STDOUT_CALLBACK", "ansible.posix.json"),
        (Display(), "verbosity", 1),
        (context, "CLIARGS", {}),
    ],
    ids=["another format", "verbose", "ad hoc"],
)
def test_so_is_other_output_than_the_default(printed, monkeypatch, setting):
    monkeypatch.setattr(*setting)
    assert (ended(FAILED), printed) == (FAILED, [])


def test_only_the_findings_that_a_report_has_shown_are_left_out():
    shown, other = (Finding(code, "error", "x", "One.\nTwo.", "Mend it.") for code in ("invalid-value", "guard-failed"))
    message = refusal([shown, other], "2 errors.")
    assert less_findings_in("! invalid-value  x", message) == refusal([other], "2 errors.")
    assert less_findings_in("", message) == message


@pytest.mark.parametrize(
    ("report", "stays"),
    [
        ("! evicts  Queue/a  (allowed)", True),
        ("! evicts  Queue/ab\n  allow:   evicts:Queue/ab", True),
        ("! evicts  Queue/a\n  allow:   evicts:Queue/a\n", False),
        ("! 9 more of evicts\n  To accept every risk of this code, allow evicts\n", False),
    ],
)
def test_a_risk_stays_in_the_failure_unless_the_report_says_how_to_accept_it(report, stays):
    """After a wait, a new risk stops the run although the report has it as allowed by its bare code."""
    message = refusal([Finding("evicts", "risk", "Queue/a", "Harm.", "Spare it.")], "Refused.")
    assert less_findings_in(report, message) == (message if stays else "Refused.")


def test_a_refused_risk_names_the_variable_that_accepts_it(printed):
    ended(FAILED | {"msg": refusal([Finding("evicts", "risk", "Queue/a", "Harm.", "Spare it.")], "Refused.")})
    assert "give its entry to `allow` (kueue_allow)." in str(printed)


@pytest.mark.skipif(not hasattr(AnsibleActionFail, "omit_exception_key"), reason="the result is returned whole")
def test_the_warnings_of_a_result_that_is_raised_are_printed(printed, monkeypatch):
    warned = []
    monkeypatch.setattr(Display(), "warning", warned.append)
    ended(FAILED | {"warnings": ["Of the action.", SimpleNamespace(event=SimpleNamespace(msg="Of a module."))]})
    assert warned == ["Of the action.", "Of a module."]
