"""The table in a CSV file: its separator, its header among the title rows, and what each column means."""

from __future__ import annotations

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.validation.problems import AMBIGUOUS, InputError, quoted

GPUS = "gpus"
_SPELLINGS = {
    "name": "name job jobname workload",
    "team": "team",
    "namespace": "namespace project",
    "queue": "queue queuename localqueue clusterqueue",
    "arrival": "arrival arrivaltime submit submitted submittime created",
    "duration": "duration runtime elapsed",
    "start": "start started starttime",
    "end": "end ended endtime finished",
    "priority": "priority priorityclass",
    "pods": "pods replicas",
    "node_selector": "nodeselector",
    "cpu": "cpu cpus",
    "memory": "memory mem",
    "ephemeral-storage": "ephemeralstorage",
    GPUS: "gpu gpus",
}
MEANINGS = {spelling: meaning for meaning, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_RESOURCE = re.compile(r"[a-z0-9-]+(\.[a-z0-9-]+)+/[\w.-]+|hugepages-\w+", re.ASCII | re.IGNORECASE)
_BRACKETED_UNIT = re.compile(r"(.+?) ?[(\[](.*)[)\]]")
_TRAILING_UNIT = re.compile(r"(.+)[ _](ms|s|secs?|seconds|mins?|minutes|h|hours|days|[kmgt]i?b?|bytes)", re.IGNORECASE)
_PER_POD = re.compile(r"[ _]\(?per[ _]pod\)?$", re.IGNORECASE)
_SEPARATORS = ",;\t|"
_MOST_TITLE_ROWS = 50
_LONGEST_TITLE = 200


class Column(NamedTuple):
    position: int
    title: str
    unit: str


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    header: Row
    columns: dict[str, Column]  # by meaning, or by the name of a resource
    ignored: list[str]  # titles
    rows: list[Row]  # without the empty ones


def is_resource(meaning: str) -> bool:
    return meaning in ("cpu", "memory", "ephemeral-storage", GPUS) or meaning not in _SPELLINGS


def read_table(text: str) -> Table:
    text = text.replace("\x00", "")
    best, header, known = _SEPARATORS[0], Row(0, []), 0
    for separator in _SEPARATORS:
        for row in islice(_rows(text, separator, strict=False), _MOST_TITLE_ROWS):
            count = len({_meaning(cell)[0] for cell in row.cells} - {""})
            if count > known:
                best, header, known = separator, row, count
    if not known:
        raise InputError(
            "The file has no header row that names a known column." if text.strip() else "The file is empty.",
            "Start the table with a row such as: arrival,duration,team,priority,gpus",
        )
    columns: dict[str, Column] = {}
    ignored = []
    for position, title in enumerate(header.cells):
        meaning, unit = _meaning(title)
        if meaning in columns:
            cause = f"The columns {quoted(columns[meaning].title)} and {quoted(title)} both give the {meaning}."
            raise InputError(cause, "Remove or rename one of them.", header.line, AMBIGUOUS)
        if meaning:
            columns[meaning] = Column(position, title, unit)
        elif title:
            ignored.append(title)
    _check_columns(columns, ignored, header.line)
    rows = [row for row in _rows(text, best, strict=True) if row.line > header.line and row.cells != header.cells]
    return Table(header, columns, ignored, rows)


def _check_columns(columns: dict[str, Column], ignored: list[str], line: int) -> None:
    needs = {
        "arrival": "arrival" in columns,
        "duration (or start and end)": "duration" in columns or {"start", "end"} <= columns.keys(),
        "team (or namespace, or queue)": not columns.keys().isdisjoint(("team", "namespace", "queue")),
        "a request (gpus, cpu, memory, or a name such as nvidia.com/gpu)": any(map(is_resource, columns)),
    }
    if missing := [need for need, met in needs.items() if not met]:
        unknown = f" It has the unknown {listing(map(quoted, ignored))}." if ignored else ""
        raise InputError(f"The header has no column for {listing(missing)}.{unknown}", "Add or rename one.", line)


def _rows(text: str, separator: str, strict: bool) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            cleaned = [_cleaned(cell) for cell in cells]
            if any(cleaned) and not cleaned[0].startswith("```"):
                yield Row(line, cleaned)
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise InputError(f"The row cannot be read: {error}.", "Check its quotes.", line) from error


def _cleaned(cell: str) -> str:
    """Spreadsheets put in no-break spaces, and some keyboards give full-width digits."""
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", cell).replace("\u2212", "-").replace("\ufeff", "")
    return " ".join(cell.split())


def _meaning(title: str) -> tuple[str, str]:
    """With the unit, where the title gives one."""
    if len(title) > _LONGEST_TITLE:
        return "", ""
    title = _PER_POD.sub("", title)
    split = _BRACKETED_UNIT.fullmatch(title) or _TRAILING_UNIT.fullmatch(title)
    for name, unit in ((title, ""), *([(split[1], split[2])] if split else [])):
        if _RESOURCE.fullmatch(name):
            return (name.lower() if "/" in name else name), unit
        if meaning := MEANINGS.get(re.sub("[ _-]", "", name.lower())):
            return meaning, unit
    return "", ""
