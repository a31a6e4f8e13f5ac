"""The three renderings of advice."""

import pytest

from plugins.plugin_utils._report.advice import render_html, render_markdown, render_text
from tests.unit.plugin_utils._advice.asking import admit, advice_for
from tests.unit.plugin_utils._advice.test_advice import THREE, full
from tests.unit.plugin_utils._report.reading import in_order, readers_of
from tests.unit.plugin_utils._report.test_reports import finding

READERS = readers_of(render_text, render_markdown, render_html)


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_options_come_before_warnings_and_no_finding_is_told_twice(read):
    advice = advice_for(full(), THREE, admit("c-1")).data
    general, like = finding("odd", "all", "warning"), [finding("over", f"q{number}") for number in range(30)]
    advice["findings"] = [general]
    for option in advice["options"]:
        option["findings"] = [general, *like, finding("rare", "rare")]
    report = read(advice)
    assert in_order(
        report,
        "Option 1",
        "Evicts",
        "Harm to rare.",
        "29 more findings with the code over.",
        "over: As in option 1.",
        "Warnings (1)",
    )
    assert [report.count(f"Harm to {name}.") for name in ("all", "q0", "q1", "rare")] == [1, 1, 0, 1]


@pytest.mark.parametrize("read", READERS.values(), ids=READERS)
def test_the_head_says_that_the_amounts_are_gpus(read):
    advice = advice_for(full(), THREE, admit("c-1")).data
    assert in_order(read(advice), "Move 4 GPUs of h100 quota from b to c.", "Option 1")
