"""A plan leads with its harm, says each thing once, and counts what it leaves out."""

import re

import pytest

from plugins.plugin_utils._report.outline import ALL_IN_JSON
from plugins.plugin_utils._report.plan.html import render_html
from tests.unit.plugin_utils._report.reading import Page, in_order
from tests.unit.plugin_utils._report.test_reports import READERS, each_report, finding, plan_of, quota

SIXTY = [f"team-{number:02}" for number in range(60)]
THIRTY = SIXTY[:30]


def with_findings(*findings):
    return plan_of(["blue"]) | {"findings": list(findings)}


def row_of(name, before, after, flavor="h100", resource="nvidia.com/gpu"):
    return {"cluster_queue": name, "flavor": flavor, "resource": resource, "before": before, "after": after}


def only_quota(*rows):
    return {"verdict": {"status": "safe", "summary": "Fine."}, "quota": list(rows)}


def says_where_the_rest_is(read, plan, last):
    return last in Page(render_html(plan)).whole if read is READERS["html"] else ALL_IN_JSON in read(plan)


@each_report
def test_the_order_is_verdict_harm_changes_and_the_rest(read):
    plan = with_findings(finding("odd", "blue", "warning"), finding("evicts", "blue")) | {"notes": ["An operator."]}
    sections = ("Risks (1)", "Evictions: 1", "blue.quota", "An operator.", "Warnings (1)", "What if", "Nominal")
    assert in_order(read(plan), "It harms blue.", *sections)


@each_report
@pytest.mark.parametrize("remedy", [{}, {"remedy": "Mend it."}], ids=["own-remedies", "one-remedy"])
def test_thirty_like_warnings_are_one(read, remedy):
    plan = with_findings(*(finding("odd", name, "warning", **remedy) for name in THIRTY))
    report = read(plan)
    assert (report.count("Harm to team-"), report.count(" odd ")) == (1, 1)
    assert "30 alike, such as ClusterQueue/team-00" in report
    assert says_where_the_rest_is(read, plan, "Harm to team-29.")


@each_report
def test_a_warning_of_another_cause_is_not_lost_among_thirty(read):
    common = [finding("odd", name, "warning", remedy="Mend it.") for name in THIRTY]
    others = [
        finding("odd", "rare", "warning", remedy="Do something else."),
        finding("odd", "aged", "warning", remedy="Mend it.", old=True),
        finding("odd", "flavor", "warning", remedy="Mend it.", subject="ResourceFlavor/h100"),
    ]
    report = read(with_findings(*common, *others))
    assert re.findall(r"Harm to ([\w-]+)\.", report) == ["team-00", "rare", "flavor", "aged"]


@each_report
def test_a_few_warnings_are_each_told(read):
    report = read(with_findings(*(finding("odd", name, "warning", remedy="Mend it.") for name in THIRTY[:4])))
    assert report.count("Harm to team-") == 4


@pytest.mark.parametrize("format_", ["text", "markdown"])
@pytest.mark.parametrize("count", [5, 16, 30, 500])
def test_each_entry_to_allow_is_given_or_counted(format_, count):
    report = READERS[format_](with_findings(*(finding("evicts", f"team-{number}") for number in range(count))))
    counted = re.search(r"and (\d+) more (such line|to allow)", report)
    assert report.count("evicts:ClusterQueue/") + int(counted[1] if counted else 0) == count
    assert bool(counted) == (count > 16)


def test_the_page_holds_every_entry_to_allow():
    whole = Page(render_html(with_findings(*(finding("evicts", f"team-{number}") for number in range(700))))).whole
    assert len(set(re.findall(r"evicts:ClusterQueue/team-\d+", whole))) == 700


@each_report
def test_accepted_risks_are_counted_apart_from_those_that_block(read):
    accepted = [finding("evicts", name, allowed=True) for name in THIRTY]
    report = read(with_findings(*accepted, finding("evicts", "rare")))
    assert in_order(report, "evicts:ClusterQueue/rare", "28 more of evicts (allowed)")
    assert "every risk" not in report


@each_report
def test_no_finding_is_told_twice(read):
    failed, exposed = finding("failed", "twice", "error"), finding("exposed", "again")
    ignored = finding("not-managed", "web", "warning", workloads=["Job/lab/web"])
    plan = with_findings(failed, failed, ignored)
    plan["impact"]["workloads"]["Job/lab/web"] = {"state": "ignored", "reason": "NoQueue", "message": "Harm to web."}
    plan["what_if"][0]["steps"] = [{"step": "submit", "findings": [failed, exposed]}] * 2
    report = read(plan)
    assert [report.count(f"Harm to {name}.") for name in ("twice", "again", "web")] == [1, 1, 1]
    assert "See the finding not-managed." in report


@each_report
def test_the_greatest_loss_is_among_the_evictions_shown_and_the_title_sums_all(read):
    plan = plan_of(THIRTY) | {"what_if": [], "findings": []}
    evictions = plan["impact"]["evictions"]
    for number, eviction in enumerate(evictions):
        eviction |= {"preemptor": "Job/lab/boss", "gpus": 2, "gpu_hours": number}
    evictions.append(evictions[3])
    report = read(plan)
    assert "Evictions: 30 workloads, losing 60 GPUs and 435.0 GPU-hours" in report
    assert report.count("boss") == 1
    assert report.count("2 GPUs") + int(re.search(r"(\d+) more evictions", report)[1]) == 31
    assert "29.0 GPU-hours" in report


@each_report
def test_an_eviction_that_only_a_risk_names_is_not_denied(read):
    plan = with_findings(finding("evicts-running-work", "blue", workloads=["Pod/lab/tainted"]))
    report = read(plan | {"impact": {"workloads": {}, "evictions": []}})
    assert "No workload is evicted" not in report
    assert read is not READERS["html"] or "1 possible eviction" in report
    assert "Evictions: 1 workload. The risks above name 1 more" in read(plan)


@each_report
def test_like_changes_share_an_entry_so_that_a_cut_shows_among_many_raises(read):
    def change(name, after):
        fields = [{"path": "quota", "before": "8", "after": after}]
        return {"action": "update", "kind": "ClusterQueue", "name": name, "fields": fields}

    plan = only_quota() | {"changes": [*(change(name, "9") for name in SIXTY), change("victim", "1")]}
    report = read(plan)
    assert re.findall(r"8 (?:->|→) (\d)", report) == ["9", "1"]
    assert in_order(report, "ClusterQueue/team-03", "ClusterQueue/victim")
    assert report.count("ClusterQueue/team-") + int(re.search(r"and (\d+) more", report)[1]) == 60
    assert says_where_the_rest_is(read, plan, "ClusterQueue/team-59")


@each_report
def test_unchanged_rows_of_quota_are_only_counted(read):
    same = quota("8", "4")
    plan = only_quota(
        *(row_of("still", same, same, flavor=f"a{number}") for number in range(8)),
        row_of("idle", same, same),
        row_of("moved", same, quota("2", "4")),
    )
    report = read(plan)
    assert ("moved" in report, "still" in report, "idle" in report) == (True, False, False)
    assert re.search(r"8 more tables: 8 unchanged|9 more rows of 2 queues, unchanged", report)
    assert says_where_the_rest_is(read, plan, "still")


@each_report
def test_a_new_team_is_not_lost_in_the_reach_that_it_adds_to_its_cohort(read):
    same = quota("8", "4")
    others = (row_of(name, same, same | {"reach": "24"}) for name in SIXTY)
    report = read(only_quota(*others, row_of("zeta", None, same)))
    assert ("zeta" in report, "team-" in report) == (True, False)
    assert "60 more rows of 60 queues, changed only in what they can reach" in report


def test_each_cell_of_a_wide_table_carries_its_label_for_narrow_screens():
    tags = Page(render_html(only_quota(row_of("moved", quota("8", "4"), quota("2", "4"))))).tags
    labels = [attributes.get("data-label") for tag, attributes in tags if tag == "td"]
    assert labels == ["Queue", None, "Nominal", "Guaranteed", "Can reach", "Used", "Borrowed"]


@each_report
def test_warnings_in_the_same_words_are_one_whatever_their_kind(read):
    subjects = ["ClusterQueue/a", "ClusterQueue/b", "LocalQueue/a/a", "Namespace/a", "ResourceFlavor/a"]
    same = (finding("odd", "", "warning", subject=one, message=f"{one} has no owner.") for one in subjects)
    report = read(with_findings(*same))
    assert (report.count("has no owner"), "5 alike" in report) == (1, True)


@each_report
def test_several_rare_warnings_do_not_pass_for_thirty_others(read):
    common = [finding("odd", name, "warning", remedy="Mend it.") for name in THIRTY]
    report = read(with_findings(*common, *(finding("odd", name, "warning") for name in "abc")))
    assert re.findall(r"Harm to ([\w-]+)\.", report) == ["team-00", "a", "b", "c"]


@each_report
@pytest.mark.parametrize("severity", ["error", "risk"])
def test_what_stops_a_run_for_another_cause_is_not_lost_among_thirty(read, severity):
    common = [finding("odd", name, severity, remedy="Mend it.") for name in THIRTY]
    assert "Harm to rare." in read(with_findings(*common, finding("odd", "rare", severity)))


@each_report
def test_the_risk_to_most_work_is_among_those_shown(read):
    worst = finding("evicts", "worst", workloads=["Job/lab/a", "Job/lab/b"])
    assert "Harm to worst." in read(with_findings(*(finding("evicts", name) for name in THIRTY), worst))


def update(name, *fields):
    return {"action": "update", "kind": "ClusterQueue", "name": name, "fields": list(fields)}


def raised(flavor, after):
    return {"path": f"spec.flavors[{flavor}].nominalQuota", "before": "1", "after": str(after)}


@each_report
def test_a_drain_is_not_lost_among_many_quotas(read):
    drain = {"path": "spec.stopPolicy", "before": "None", "after": "HoldAndDrain"}
    among_changes = [*(update(f"team-{at}", raised("a", at)) for at in range(150)), update("last", drain)]
    among_fields = [update("only", *(raised(at, 2) for at in range(150)), drain)]
    for changes in (among_changes, among_fields):
        assert "HoldAndDrain" in read(only_quota() | {"changes": changes})


@each_report
def test_a_long_line_keeps_its_new_value_and_the_count_of_its_rest(read):
    long = update("long", {"path": "spec.resourceGroups", "before": ["flavor"] * 400, "after": ["only-one"]})
    gone = ({"action": "delete", "kind": "Cohort", "name": f"{'n' * 120}-{at}"} for at in range(90))
    report = read(only_quota() | {"changes": [long, *gone]})
    assert "only-one" in report
    assert re.search(r"characters left out\] .* and [57]0 more", report)


@each_report
def test_a_workload_does_not_point_to_a_finding_that_is_left_out(read):
    plan = with_findings(*(finding("not-managed", name, "warning", workloads=[f"Job/{name}/web"]) for name in THIRTY))
    plan["impact"]["workloads"]["Job/team-29/web"] = {"state": "ignored", "message": "Harm to team-29."}
    assert "Harm to team-29." in read(plan)
