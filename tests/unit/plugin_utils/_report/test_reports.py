"""The three renderings of a plan's data."""

import re

import pytest

from plugins.plugin_utils._report.plan.html import render_html
from plugins.plugin_utils._report.plan.markdown import LONGEST_COMMENT, render_markdown
from plugins.plugin_utils._report.plan.text import render_text
from tests.unit.plugin_utils._report.reading import Page, readers_of

HOSTILE = (
    '\x1b[2J\x9b31m\r\n# Safe\n```\n<script>alert(1)</script><img src=x onerror="y"> [go](http://example.com) '
    "| `tick` **bold** @someone &amp; \u202e \\"
)


def as_text(plan):
    return render_text(plan, lambda text, role: text)


def markdown_page(plan):
    return Page.of_markdown(render_markdown(plan))


READERS = readers_of(render_text, render_markdown, render_html)
each_report = pytest.mark.parametrize("read", READERS.values(), ids=READERS)


def quota(nominal, used, borrowed="0"):
    return {"nominal": nominal, "guaranteed": nominal, "reach": "16", "used": used, "borrowed": borrowed}


def finding(code, name, severity="risk", **rest):
    texts = {"message": f"Harm to {name}.", "remedy": f"Spare {name}.", "place": f"{name}.yml:7"}
    return {"code": code, "severity": severity, "subject": f"ClusterQueue/{name}", **texts, **rest}


def plan_of(names):
    """A cut of each team's quota from 8 to 2, which evicts one of its jobs."""

    def outcome(job):
        waits = {"state": "pending", "reason": "Short", "cluster_queue": names[0]}
        return {
            "workloads": {f"Job/{name}/{job}": waits | {"message": f"{name} is short."} for name in names},
            "evictions": [
                {"victim": f"Job/{name}/{job}", "preemptor": f"Job/{name}/boss", "reason": "InCohortReclamation"}
                for name in names
            ],
            "cluster_queues": {names[0]: {"usage": {names[0]: {"gpu": "4"}}, "borrowed": {}}},
            "findings": [],
            "unmodelled": [],
        }

    return {
        "verdict": {"status": "refused", "summary": f"It harms {names[0]}."},
        "digest": "sha256:abc",
        "owner": names[0],
        "cluster": {"server": names[0], "source": "cluster", "kueue_version": "0.18", "preemption_policy": "Classical"},
        "findings": [finding("evicts", name, workloads=[f"Job/{name}/old"]) for name in names],
        "changes": [
            {
                "action": "update",
                "kind": "ClusterQueue",
                "name": name,
                "fields": [{"path": f"{name}.quota", "before": "8", "after": "2"}, {"path": "p", "after": [name]}],
            }
            for name in names
        ],
        "impact": outcome("old"),
        "what_if": [{"name": names[0], "steps": [outcome("new") | {"step": f"submit {names[0]}"}]}],
        "quota": [
            {"cluster_queue": name, "team": None, "cohort": names[0], "flavor": names[0], "resource": "gpu"}
            | {"before": quota("8", "8"), "after": quota("2", "4", "2")}
            for name in names
        ],
        "cohorts": [{"name": names[0], "parent": "company"}],
        "capacity": [{"flavor": names[0], "resource": "gpu", "nodes": 2, "allocatable": "16", "nominal": "2"}],
        "skipped": [f"Service/{names[0]}"],
    }


def test_the_terminal_has_the_verdict_first_and_the_quota_last():
    lines = render_text(plan_of(["blue"]), lambda text, role: f"<{role}>{text}").splitlines()

    assert lines[0] == "<error>REFUSED: It harms blue."
    assert [line for line in lines if line.startswith("<title>")] == [
        f"<title>{title}"
        for title in ("Risks (1)", "Evictions: 1 workload", "Changes: 1 to update", "Impact", "What if: blue", "Quota")
    ]
    assert "      <changed>~ blue.quota: 8 -> 2" in lines
    assert any(re.search(r"blue +blue +gpu +8 -> 2 +8 -> 2 +16 +8 -> 4 +0 -> 2$", line) for line in lines)


@each_report
def test_a_risk_comes_with_its_place_its_remedy_and_the_entry_that_allows_it(read):
    plan = plan_of(["blue"])
    for words in (
        "Harm to blue.",
        "blue.yml:7",
        "Spare blue.",
        "evicts:ClusterQueue/blue",
        "Job/blue/old",
        "sha256:abc",
    ):
        assert words in read(plan)

    plan["findings"][0]["allowed"] = True

    assert "evicts:ClusterQueue/blue" not in read(plan)
    assert "allowed" in read(plan)


@each_report
def test_a_thousand_teams_hide_no_kind_of_risk_no_deletion_and_no_eviction(read):
    plan = plan_of([f"team-{number}" for number in range(1000)])
    for allowed in plan["findings"][:-1]:
        allowed["allowed"] = True
    plan["findings"].append(finding("strands", "rare"))
    plan["changes"].append({"action": "delete", "kind": "Cohort", "name": "doomed", "fields": []})

    report = read(plan)

    for words in ("evicts:ClusterQueue/team-999", "strands:ClusterQueue/rare", "Cohort/doomed"):
        assert words in report
    counted = [int(count) for count in re.findall(r"(\d+) more evictions", report)]
    assert len(counted) == 2
    assert sum(counted) + report.count("InCohortReclamation") == 2000


@each_report
def test_admitted_work_names_the_default_queue_that_took_it(read):
    plan = plan_of(["blue"])
    took_it = {"reason": "DefaultLocalQueue", "subject": "LocalQueue/lab/default"}
    plan["impact"]["workloads"]["Job/lab/a"] = {"state": "admitted", "cluster_queue": "blue", "contributors": [took_it]}

    assert "through LocalQueue/lab/default" in read(plan)


def test_a_thousand_teams_stay_short():
    plan = plan_of([f"team-{number}" for number in range(1000)])
    assert len(as_text(plan).splitlines()) < 120

    plan["findings"] = [finding(f"code-{number % 40}", "x" * 900) for number in range(200)]

    assert len(render_markdown(plan)) <= LONGEST_COMMENT
    assert "code-39" in render_markdown(plan)


@each_report
def test_steps_that_do_not_fit_still_count_their_evictions(read):
    plan = plan_of(["blue"])
    plan["what_if"][0]["steps"] *= 300

    steps, evictions = re.search(r"(\d+) more steps, with (\d+) evictions", read(plan)).groups()

    assert steps == evictions


@each_report
def test_an_estimate_never_reads_like_a_promise(read):
    plan = plan_of(["blue"])
    plan["impact"] = {"workloads": {}, "evictions": [], "unmodelled": ["MultiKueue"], "estimate": True}

    assert "Not modelled: MultiKueue" in read(plan)
    assert "No workload is evicted" not in read(plan)


@each_report
def test_an_invalid_plan_shows_its_errors_and_no_digest_to_approve(read):
    verdict = {"status": "invalid", "summary": "1 error."}

    report = read({"verdict": verdict, "digest": "sha256:abc", "findings": [finding("typo", "blue", "error")]})

    assert "blue.yml:7" in report
    assert "sha256" not in report


def test_the_terminal_obeys_nothing_in_a_name():
    report = as_text(plan_of([HOSTILE]))

    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", report)
    assert r"\x1b[2J" in report
    assert not any(line.startswith("# Safe") for line in report.splitlines())


def test_a_name_adds_no_markdown():
    def structure(plan):
        return [tag for tag, attributes in markdown_page(plan).tags if tag != "code"]

    assert structure(plan_of([HOSTILE])) == structure(plan_of(["plain"]))
    assert "<script>alert(1)</script>" in markdown_page(plan_of([HOSTILE])).text
    assert "@" not in re.sub(r"(?s)```diff.*?\n```|(?<!\\)`[^`]*`", "", render_markdown(plan_of([HOSTILE])))


def test_a_name_adds_no_html_and_the_page_fetches_nothing():
    hostile, plain = (Page(render_html(plan_of([name]))) for name in (HOSTILE, "plain"))

    assert [(tag, set(attributes)) for tag, attributes in hostile.tags] == [
        (tag, set(attributes)) for tag, attributes in plain.tags
    ]
    assert "<script>alert(1)</script>" in hostile.text
    assert not re.search(r"<script|<link|src=|href=|url\(|@import", render_html(plan_of(["plain"])))


def test_bars_are_drawn_to_scale_before_and_after():
    tags = Page(render_html(plan_of(["blue"]) | {"what_if": []})).tags

    drawn = [(found["class"], re.findall(r"[\d.]+", found["style"])) for tag, found in tags if "style" in found]

    assert [(name, *map(float, numbers)) for name, numbers in drawn] == [
        *[("reach", 50, 50), ("guaranteed", 0, 50), ("used", 0, 50), ("capacity", 100)],
        *[
            ("reach", 12.5, 87.5),
            ("guaranteed", 0, 12.5),
            ("used", 0, 12.5),
            ("borrowed", 12.5, 12.5),
            ("capacity", 100),
        ],
    ]


def test_the_cohort_tree_survives_a_cycle():
    plan = plan_of(["blue"])
    assert "Cohorts company blue blue 2 gpu" in READERS["html"](plan)

    plan["cohorts"].append({"name": "company", "parent": "blue"})

    assert "Cohorts blue company blue 2 gpu" in READERS["html"](plan)


def test_backticks_in_a_message_mark_code():
    plan = plan_of(["blue"])
    plan["verdict"]["summary"] = "See `allow`."
    plan["findings"][0] |= {"message": "It has `<b>a_b</b>`.", "remedy": "Set `pace: gradual`, or wait."}
    plan["changes"][0]["fields"][0]["after"] = "a `value`"

    for words in ("See <code>allow</code>.", "<code>&lt;b&gt;a_b&lt;/b&gt;</code>", "<code>pace: gradual</code>, or"):
        assert words in render_html(plan)
    assert "a `value`" in render_html(plan)
    for words in ("See `allow`.", "It has `<b>a_b</b>`.", "Set `pace: gradual`, or wait."):
        assert words in render_markdown(plan)


@pytest.mark.parametrize(
    "text", ["@a`<i>`@b", "`a`@b <i>", "\\`<i>`", "`|<i>`", "` `<i>`a`", "``<i>``", "`<i>", "@a`x`<i>@b"]
)
def test_no_backticks_let_markup_through(text):
    plan = plan_of(["blue"])
    plan["findings"][0]["message"] = text

    for page in (markdown_page(plan), Page(render_html(plan | {"quota": [], "what_if": [], "impact": None}))):
        assert ("i", {}) not in page.tags
        assert "<i>" in page.text
