"""The three renderings of a diagnosis."""

import pytest

from plugins.plugin_utils._report.diagnosis import render_diagnosis, render_html, render_markdown
from tests.unit.plugin_utils._doctor.examining import diagnosis_of
from tests.unit.plugin_utils._doctor.test_diagnosis import SITE, namespace
from tests.unit.plugin_utils._plan.planning import many, running, waiting
from tests.unit.plugin_utils._report.reading import Page, in_order, readers_of
from tests.unit.plugin_utils._report.test_reports import HOSTILE

READERS = readers_of(render_diagnosis, render_markdown, render_html)
each_report = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def troubled(**more):
    return diagnosis_of(*SITE, running("first", "a", 2), *many(waiting, "w", "a", 3), waiting("huge", "a", 3), **more)


@each_report
def test_errors_come_before_waits_and_checks_and_their_cause_is_told_once(read):
    report = read(troubled())
    assert in_order(report, "1 error.", "Errors (1)", "Waiting (4)", "InsufficientQuota", "workloads: never-admitted")
    assert report.count("against a maximum of 2") == 1


@each_report
def test_checks_that_found_nothing_do_not_show_their_details(read):
    assert "operator: fine" not in read(troubled())
    assert "operator: fine" in Page(render_html(troubled())).whole


@each_report
def test_thirty_like_errors_are_cut_with_a_count(read):
    report = read(diagnosis_of(*SITE, *(namespace(f"bare-{number}") for number in range(30))))
    assert report.count("has no LocalQueue") == 4
    assert "26 more of namespace-without-queue" in report


@each_report
def test_a_rare_reason_to_wait_is_not_lost_among_common_ones(read):
    diagnosis = troubled()
    common = next(row for row in diagnosis["waiting"] if not row["permanent"])
    diagnosis["waiting"] = [*[common] * 50, common | {"reason": "Rare"}]
    assert in_order(read(diagnosis), "144 more workloads with InsufficientQuota", "Rare")


def test_the_pages_keep_what_was_ignored_in_a_fold():
    diagnosis = troubled(ignore=["never-admitted"])
    for page in (Page(render_html(diagnosis)), Page.of_markdown(render_markdown(diagnosis))):
        assert ("will not start" in page.text, "will not start" in page.whole) == (False, True)


def test_unread_workloads_are_not_counted_as_none():
    assert "? workloads waiting" in READERS["html"](diagnosis_of(*SITE, unreadable={"Workload": "Forbidden."}))


@each_report
def test_checks_that_could_not_be_made_share_a_row(read):
    report = read(diagnosis_of(*SITE, unreadable={"Workload": "Forbidden."}))
    assert "unreadable configuration, jobs, workloads, pods" in report


def test_a_name_adds_no_markup():
    def structures(text):
        diagnosis = troubled()
        for entry in (*diagnosis["findings"], *diagnosis["waiting"], *diagnosis["checks"]):
            entry |= dict.fromkeys(entry.keys() & {"subject", "message", "remedy", "detail", "queue", "reason"}, text)
        pages = Page(render_html(diagnosis)), Page.of_markdown(render_markdown(diagnosis))
        return [[tag for tag, _attributes in page.tags if tag != "code"] for page in pages]

    assert structures(HOSTILE) == structures("plain")


@each_report
def test_a_wait_does_not_point_to_a_finding_that_is_left_out(read):
    diagnosis = troubled()
    hopeless = next(one for one in diagnosis["findings"] if one["code"] == "never-admitted")
    others = (hopeless | {"subject": f"ClusterQueue/q{at}", "message": "Other.", "workloads": ["x"]} for at in range(9))
    diagnosis["findings"] = [*others, hopeless]
    assert "against a maximum of 2" in read(diagnosis)
