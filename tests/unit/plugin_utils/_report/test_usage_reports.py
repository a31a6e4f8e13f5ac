"""Usage in the terminal, in Markdown, as a page and in a spreadsheet."""

import csv
import io
import json
import re

import pytest

from plugins.plugin_utils._action.size import MOST_BYTES, fitted
from plugins.plugin_utils._action.usage import usage_cuts
from plugins.plugin_utils._report.usage.html import render_html
from plugins.plugin_utils._report.usage.spreadsheet import COLUMNS, as_text, render_csv
from plugins.plugin_utils._report.usage.text import render_markdown, render_text
from tests.sandbox.programs import ROOT
from tests.unit.plugin_utils._forecast.forecasting import layout, team
from tests.unit.plugin_utils._plan.planning import site
from tests.unit.plugin_utils._usage.using import from_csv, lived, node, queue, running, saved, two_pools, usage

PAGES = [lambda result: render_text(result, lambda text, role: text), render_markdown, render_html]
WEEK = {"history": str(ROOT / "examples/forecast/week.csv"), "baseline": str(ROOT / "examples/forecast/today.yml")}


def rows_of(result):
    return list(csv.DictReader(io.StringIO(render_csv(result).removeprefix("\ufeff"))))


@pytest.mark.parametrize(
    "name",
    [
        *[
            "=1+1",
            "+a",
            "-a",
            "@a",
            "1e5",
            "007",
            "2024-01",
            "mar-1",
            "sept2",
            "March-2024",
            "dec1",
            "Sunday, March 1, 2026",
            "Sun 1 Mar 2026",
            "March 1st, 2026",
            "Mar 1 2026 10:00 AM",
            "1-2",
            ".5",
            "true",
            "FALSE",
            "nan",
        ],
        " =1",
        "\t=1",
        "\r=1",
        "\uff1d1",
    ],
)
def test_a_name_that_a_spreadsheet_would_misread_is_marked_as_text(name):
    assert as_text(name).startswith("'")


@pytest.mark.parametrize(
    "name", ["vision", "marketing", "march", "sunday", "sat-2", "h100", "e5", "nvidia.com/gpu", "Pod/a/b", "équipe"]
)
def test_other_names_stay_as_they_are(name):
    assert as_text(name) == name


def test_the_csv_marks_every_column_of_names_and_no_number():
    result = usage(
        *site(queue("007", 4, "2024-01"), queue("1e5", 4, "2024-01")), running("007-a", 6), node("mar-1", 8, False)
    )
    keys = ("kind", "name", "cluster_queue", "cohort", "borrowed", "lent", "dead")
    assert [[row[key] for key in keys] for row in rows_of(result)] == [
        ["team", "'007", "'007", "'2024-01", "2", "0", ""],
        ["team", "'1e5", "'1e5", "'2024-01", "0", "2", ""],
        ["node", "'mar-1", "", "", "", "", "8"],
    ]


def test_the_csv_has_one_row_for_a_teams_quota_hours_and_suggestion():
    rows = rows_of(usage(**WEEK))
    assert [(row["name"], row["nominal"], row["used"], row["gpu_hours"], row["suggested"]) for row in rows] == [
        ("batch", "4", "", "487.667", "8"),
        ("product", "12", "", "518.75", "8"),
        ("research", "16", "", "1382.0", "16"),
    ]


def test_a_name_from_a_history_is_inert_in_every_format():
    names = ["<script>x</script>", "a|b \x1b[31m", '"é;=cmd()"']
    result = from_csv(*(f"{name},2026-03-02 10:00,1h,1" for name in names), baseline=layout(team("a", 4)))
    text, markdown, page = (render(result) for render in PAGES)
    assert not any(
        live in shown for live, shown in (("\x1b", text), ("<script>", markdown), ("a|b", markdown), ("<script>", page))
    )
    assert render_csv(result).startswith("\ufeff")
    assert {"'<script>x</script>", "é;'=cmd()"} <= {row["name"] for row in rows_of(result)}


@pytest.mark.parametrize("render", PAGES)
def test_the_answer_comes_first_and_the_suggestion_beside_today(render):
    shown = render(usage(**WEEK)).rpartition("</style>")[2]
    places = [shown.index(words) for words in ("2,388 GPU-hours", "1,382", "Move 4 GPUs", "Assumptions")]
    assert places == sorted(places)
    assert "Guaranteed" not in shown


@pytest.mark.parametrize("render", PAGES)
def test_a_team_on_several_flavors_has_a_line_for_each(render):
    work = [lived("a-1", 2, 0, 0, 111, on="l4"), lived("a-2", 8, 0, 0, 111, on="h100")]
    shown = render(usage(saved(111, *two_pools(), *work))).rpartition("</style>")[2]
    assert all(words in shown for words in ("1,110", "888", "222", "lower bound", "Kueue is unknown"))


def test_a_thousand_teams_are_cut_with_a_count_and_the_busiest_stays():
    names = [f"team{at}" for at in range(1000)]
    result = usage(
        saved(
            9,
            *site(*(queue(name, 2) for name in names)),
            *(lived(f"{name}-1", 1, 0, 0, 1) for name in names),
            running("team999-2", 9),
        )
    )
    for render, hidden in zip(PAGES, (984, 960, 940), strict=True):
        assert f"Not shown: {hidden} more teams" in render(result)
        assert "team999" in render(result)
    assert len(rows_of(result)) == 1000
    small = fitted(result, usage_cuts, MOST_BYTES)
    assert len(json.dumps(small)) <= MOST_BYTES
    assert small["totals"] == result["totals"]
    assert small["truncated"]


@pytest.mark.parametrize(("most_bytes", "rows"), [(MOST_BYTES, 1000), (200_000, 0)])
def test_a_small_result_keeps_the_busiest_teams_and_never_part_of_a_split(most_bytes, rows):
    result = usage(*site(queue("a", 2)))
    result["teams"] = [result["teams"][0] | {"team": f"team{at}", "used": at} for at in range(3000)]
    result["suggestion"] = {"quota": [{"team": "x" * 200}] * 1000}
    small = fitted(result, usage_cuts, most_bytes)
    assert (small["teams"][-1]["team"], len(small["suggestion"]["quota"])) == ("team2999", rows)


def test_whole_gpus_lead_where_gpu_memory_has_a_quota_too():
    result = usage(*site(queue("a", 8), queue("b", 80_000, resource="nvidia.com/gpumem")))
    assert result["verdict"]["summary"].startswith("Teams now use 0 nvidia.com/gpu of")
    assert "nvidia.com/gpu in use" in render_html(result)


@pytest.mark.parametrize(
    ("objects", "words"),
    [(site(), "has any GPUs"), (site(queue("a", 0)), "has any GPUs"), ([*site(), node("only")], "No queue has quota")],
)
def test_a_cluster_with_next_to_nothing_has_a_report(objects, words):
    result = usage(*objects)
    assert [words in render(result) for render in PAGES] == [True] * 3
    assert render_csv(result).startswith("kind,name")


def test_an_invalid_result_has_its_errors_and_no_rows():
    result = usage(period="soon")
    assert all("is not a period" in render(result) for render in PAGES[1:])
    assert rows_of(result) == []


@pytest.mark.parametrize(("hours", "levels"), [(7, ["0.4", "0.2", "0"]), (24, ["1", "0.5", "0"])])
def test_the_levels_of_the_daily_chart_are_evenly_spaced(hours, levels):
    result = from_csv(f"a,2026-03-02 00:00,{hours}h,1", "a,2026-03-05 23:00,1h,1", baseline=layout(team("a", 64)))
    assert re.findall(r">([\d.]+)<", re.search(r'class="levels">.*?</div>', render_html(result))[0]) == levels


@pytest.mark.parametrize("render", PAGES)
def test_the_head_says_that_quota_use_is_an_average_and_where_the_past_is_from(render):
    result = usage(**WEEK)
    result["period"]["history"] = "history"
    shown = " ".join(render(result).split())
    assert all(words in shown for words in ("on average 68% of today", "past work from history"))


def test_the_manual_names_every_column_of_the_csv_file():
    page = (ROOT / "docs/usage.md").read_text().partition("## Spreadsheets")[2]
    assert [name for name in COLUMNS if f"`{name}`" not in page] == []
