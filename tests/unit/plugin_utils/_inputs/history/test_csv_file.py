"""CSV files as spreadsheets save them and people type them."""

from datetime import datetime, timezone

import pytest

from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.history.csv_file import Spelling, load_history
from plugins.plugin_utils._inputs.history.records import HOUR, MINUTE, SECOND

CLEAN = "name,team,arrival,duration,cpu,gpus\nZoë,a,2026-03-02 09:00,2:30:00,1.5,4\nb1,b,2026-03-13 21:15,0:45:00,2,\n"
GERMAN = (
    "Name;Team;Arrival;Duration (h);CPU;GPUs\r\nZoë;a;02.03.2026 09:00;2,5;1,5;4\r\nb1;b;13.03.2026 21:15;0,75;2;\r\n"
)
GOOD = {"team": "a", "arrival": "2026-03-02 09:00", "duration": "1h", "gpus": "1"}


def at(month, day, hour, minute=0):
    return int(datetime(2026, month, day, hour, minute, tzinfo=timezone.utc).timestamp()) * SECOND


@pytest.fixture
def read(tmp_path):
    def reading(content, name="h.csv", **spelling):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_history(name, Files(tmp_path.joinpath), Spelling(**spelling))

    return reading


@pytest.fixture
def read_cell(read):
    def reading(column, value, **spelling):
        cells = {name: cell for name, cell in GOOD.items() if not column.startswith(name)} | {column: value}
        return read("\t".join(cells) + "\n" + "\t".join(cells.values()), **spelling)

    return reading


SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows code page": GERMAN.encode("cp1252"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "title rows": f'Jobs of March, by team\n"Team",all\n\n{CLEAN}',
    "separator hint": f"sep=;\n{GERMAN}",
    "empty rows": CLEAN.replace("\n", "\n,,,,,\n  \n"),
    "spaces and a last separator": CLEAN.replace(",", " , ").replace("\n", ",\n"),
    "totals": f"{CLEAN}Total,,,3:15:00,3.5,4\n",
    "a repeated header": CLEAN.replace("b1,", f"{CLEAN.split()[0]}\nb1,"),
    "start and end": (
        "Job name,Team,Submit time,Start,End,cpus,nvidia.com/gpu per pod\n"
        "Zoë,a,3/2/2026 9:00 AM,3/2/2026 11:00 PM,3/3/2026 1:30 AM,1500m,4\n"
        "b1,b,3/13/2026 9:15 PM,3/14/2026 12:00 AM,3/14/2026 12:45 AM,2,0\n"
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_work(read, form):
    history = read(SAVED[form])
    assert history.findings == []
    assert [(w.workload.key, w.team, w.arrival, w.duration, w.workload.pod_sets[0].requests) for w in history.work] == [
        ("Zoë", "a", at(3, 2, 9), 150 * MINUTE, (("cpu", 1500), ("nvidia.com/gpu", 4))),
        ("b1", "b", at(3, 13, 21, 15), 45 * MINUTE, (("cpu", 2000),)),
    ]


def test_what_was_worked_out_from_the_file_is_stated(read):
    stated = " ".join(read(GERMAN).assumptions)
    assert all(words in stated for words in ("decimal comma", "day first", "taken as UTC"))


@pytest.mark.parametrize(
    ("text", "spelling"),
    [
        ("2026-03-02T09:00:00Z", {}),
        ("2026-03-02T05:30:00.000-03:30", {}),
        ("2026/3/2 9:00", {}),
        ("2 Mar 2026 09:00", {}),
        ("Monday, March 2, 2026 9:00 am", {}),
        ("2026-03-02 10:00", {"time_zone": "Europe/Berlin"}),
        ("02/03/2026 09:00", {"date_order": "day_first"}),
        ("3/2/26 9:00", {"date_order": "month_first"}),
    ],
)
def test_spellings_of_a_time(read_cell, text, spelling):
    assert [work.arrival for work in read_cell("arrival", text, **spelling).work] == [at(3, 2, 9)]


def test_serial_dates_are_read_once_the_header_names_their_unit(read_cell):
    history = read_cell("arrival (days)", "46083.375")
    assert (history.work[0].arrival, history.dated) == ((46083 * 24 + 9) * HOUR, False)


@pytest.mark.parametrize(
    ("text", "minutes", "spelling"),
    [
        *((text, 90, {}) for text in ("1:30:00", "1h30m", "1 hour, 30 minutes", "1,5 h", "PT1H30M", "5 400 s")),
        *((text, 1530, {}) for text in ("25:30:00", "1-01:30:00", "1 day, 1:30:00", "1d 1h 30m", "P1DT1H30M")),
        ("1:30", 90, {"duration_unit": "hours"}),
        ("1:30", 1.5, {"duration_unit": "minutes"}),
        ("1,500", 1500, {"duration_unit": "minutes", "decimal_mark": "point"}),
        ("1,500", 1.5, {"duration_unit": "minutes", "decimal_mark": "comma"}),
        ("1.500,5", 1500.5, {"duration_unit": "minutes"}),
        ("1.5E+03", 25, {"duration_unit": "seconds"}),
    ],
)
def test_spellings_of_a_duration(read_cell, text, minutes, spelling):
    assert [work.duration for work in read_cell("duration", text, **spelling).work] == [minutes * MINUTE]


@pytest.mark.parametrize(
    ("column", "text", "size"),
    [("memory", "1,5 GiB", 3 << 29), ("memory", "2G", 2 * 10**9), ("memory (Mi)", "512", 1 << 29)],
)
def test_spellings_of_memory(read_cell, column, text, size):
    assert dict(read_cell(column, text).work[0].workload.pod_sets[0].requests)["memory"] == size


@pytest.mark.parametrize(
    ("column", "text", "spelling", "code", "fix"),
    [
        ("arrival", "01/02/2026 09:00", {}, "ambiguous-value", "date_order"),
        ("arrival", "26/03/02 09:00", {}, "ambiguous-value", "date_order"),
        ("arrival", "46083.375", {}, "ambiguous-value", "arrival (days)"),
        ("arrival", "2026-10-25 02:30", {"time_zone": "Europe/Berlin"}, "ambiguous-value", "offset"),
        ("arrival", "13/02/2026", {"date_order": "month_first"}, "invalid-value", "date_order"),
        ("arrival", "2026-03-02 09:00 CST", {}, "invalid-value", "offset"),
        ("duration", "90", {}, "ambiguous-value", "duration_unit"),
        ("duration", "1:30", {}, "ambiguous-value", "duration_unit"),
        ("duration", "-1h", {}, "invalid-value", "2h30m"),
        ("duration", "", {}, "invalid-value", "2h30m"),
        ("cpu", "1.500", {}, "ambiguous-value", "decimal_mark"),
        ("cpu", "1.5", {"decimal_mark": "comma"}, "invalid-value", "the option"),
        ("cpu", "#DIV/0!", {}, "invalid-value", "500m"),
        ("memory", "16", {}, "ambiguous-value", "16Gi"),
        ("memory", "16 GB", {}, "ambiguous-value", "Gi"),
        ("gpus", "0.5", {}, "invalid-value", "each pod"),
        ("pods", "0", {}, "invalid-value", "Correct"),
    ],
)
def test_a_doubtful_cell_is_refused_with_its_line_value_and_fix(read_cell, column, text, spelling, code, fix):
    history = read_cell(column, text, **spelling)
    (finding,) = history.findings
    assert (history.work, finding.severity, finding.code, finding.place) == ([], "error", code, "h.csv:2")
    assert f'{column} is "{text}"' in finding.message
    assert fix in finding.remedy


@pytest.mark.parametrize(
    ("content", "place", "words"),
    [
        ("", "h.csv", "empty"),
        ("a,b\n1,2", "h.csv", "no header row"),
        (CLEAN.split()[0], "h.csv", "no rows"),
        (CLEAN.replace("arrival", "when"), "h.csv:1", 'no column for arrival. It has the unknown "when"'),
        (CLEAN.replace("cpu", "GPU"), "h.csv:1", "both give"),
        (CLEAN.replace("cpu", "nvidia.com/gpu"), "h.csv:1", "as another does"),
        (CLEAN.replace("1.5", "1,5"), "h.csv:2", "7 cells"),
        (CLEAN.replace("1.5,4", "1,5,"), "h.csv:2", "7 cells"),
        (CLEAN[:-4], "h.csv:3", "4 cells"),
        (CLEAN.replace("b1", '"b1'), "h.csv:3", "cannot be read"),
        (CLEAN.replace("Zoë", "-,-,date,h,cores,-\nZoë"), "h.csv:2", "row of units"),
        (CLEAN.replace("09:00", "09:00Z"), "h.csv:3", "names no zone"),
        (GERMAN.replace("02.03.2026", "03.14.2026"), "h.csv:2", "other way round"),
    ],
)
def test_a_broken_table_is_refused(read, content, place, words):
    finding = read(content).findings[0]
    assert (finding.severity, finding.place) == ("error", place)
    assert words in finding.message


def test_a_workbook_and_an_unknown_zone_are_refused(read):
    assert "Save the sheet as CSV" in read(b"PK\x03\x04", "h.xlsx").findings[0].remedy
    assert read(CLEAN, time_zone="Berlin").findings[0].place == "time_zone"


def test_a_fault_in_every_row_is_told_a_few_times(read):
    findings = read("team,arrival,duration,gpus\n" + "a,2026-03-02,90,1\n" * 1000).findings
    assert [finding.place for finding in findings] == ["h.csv:2", "h.csv:3", "h.csv:4", ""]
    assert "997 more" in findings[-1].message


def test_a_column_that_may_hold_the_gpus_is_not_passed_over_in_silence(read):
    (finding,) = read(CLEAN.replace("gpus", "Number of GPUs")).findings
    assert (finding.severity, finding.place) == ("warning", "h.csv:1")
    assert 'name it "gpus"' in finding.remedy


def test_rows_with_one_name_are_all_read(read):
    assert [work.workload.key for work in read(CLEAN.replace("Zoë", "b1")).work] == ["b1", "b1 (line 3)"]
