"""A history of work from a CSV file. What can be read in two ways is settled by an option or the file, or refused."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timezone, tzinfo
from difflib import get_close_matches
from typing import Any, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ....module_utils._k8s.finding import Finding
from ....module_utils._k8s.selectors import Toleration
from ....module_utils._k8s.wording import listing
from ....module_utils._kueue.validation.problems import AMBIGUOUS, INVALID, InputError, quoted, shortened
from ....module_utils._kueue.workload import PodSet, Workload
from ..files.locating import MOST_INPUT_BYTES, Files
from . import numbers, times
from .numbers import CellError
from .records import HISTORY_INCOMPLETE, History, Work
from .table import GPUS, MEANINGS, Row, Table, is_resource, read_table

Value = TypeVar("Value")

_MOST_ALIKE_ERRORS = 3
_LONGEST_VALUE = 500
_TOLERATES_ALL = (Toleration.of({"operator": "Exists"}),)
_TOTALS = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)
_CLASS_NAME = re.compile(r"[a-z][-a-z0-9.]*")
_OFFSET = re.compile(r"[-+]?[0-9][0-9., ]*(e[-+]?[0-9]+)?", re.IGNORECASE)
_LABEL = re.compile(r"([\w./-]+) ?= ?([\w.-]*)")


@dataclass(frozen=True)
class Spelling:
    """The options that say how to read the file. Empty is not given."""

    date_order: str = ""
    decimal_mark: str = ""
    duration_unit: str = ""
    time_zone: str = ""
    gpu_resource: str = "nvidia.com/gpu"  # what the column gpus requests
    with_starts: bool = False  # read the column start even beside a duration


def zone_named(name: str) -> tuple[tzinfo | None, list[Finding]]:
    try:
        return ZoneInfo(name) if name else None, []
    except (ZoneInfoNotFoundError, ValueError, OSError):
        message, remedy = f"{quoted(name)} is no time zone.", "Give a name such as Europe/Berlin."
        return None, [Finding(INVALID, "error", "time_zone", message, remedy, "time_zone")]


def load_history(name: str, files: Files, spelling: Spelling) -> History:
    history = History(name)
    zone, history.findings = zone_named(spelling.time_zone)
    if history.findings:
        return history
    try:
        path = files.find(name)
        if path.is_dir() or path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
            raise InputError("This is not a CSV file.", "Save the sheet as CSV, and give that file.")
        # Excel's plain "CSV" is in the code page of Windows. Only names and titles can be outside ASCII.
        table = read_table(files.read(path, MOST_INPUT_BYTES, fallback="cp1252"))
        _Reader(table, spelling, zone, history).read()
    except InputError as error:
        history.findings.append(error.finding(shortened(name) or "history"))
    return history


class _Reader:
    def __init__(self, table: Table, spelling: Spelling, zone: tzinfo | None, history: History) -> None:
        self._table, self._spelling, self._history = table, spelling, history
        self._resources = {
            meaning: spelling.gpu_resource if meaning == GPUS else meaning
            for meaning in table.columns
            if is_resource(meaning)
        }
        if len(set(self._resources.values())) < len(self._resources):
            cause = (
                f"The column {quoted(table.columns[GPUS].title)} stands for {spelling.gpu_resource}, as another does."
            )
            raise InputError(cause, "Name each column after its resource.", table.header.line, AMBIGUOUS)
        self._moments = ["arrival", "start", "end"]
        if "duration" in table.columns:
            self._moments = self._moments[: 1 + spelling.with_starts]
        self._read: dict[tuple[str, str], Any] = {}  # most cells repeat
        self._errors: Counter[tuple[str, str]] = Counter()
        self._keys: set[str] = set()
        self._mark, self._order, self._zone = self._decimal_mark(), self._date_order(), self._time_zone(zone)
        history.dated = bool(times.zones_named(self._cells("arrival")))

    def read(self) -> None:
        history, table = self._history, self._table
        rows = table.rows
        if rows and _TOTALS.fullmatch(next(filter(None, rows[-1].cells))) and not self._has_arrival(rows[-1]):
            history.assumptions.append(f"Line {rows[-1].line} holds totals, and is left out.")
            rows = rows[:-1]
        if not rows:
            raise InputError("The table has no rows below its header.", "Export it again.", code="empty-input")
        if not any(map(str.isdigit, "".join(rows[0].cells))):
            cause = "The row below the header has no number in it, like a row of units."
            raise InputError(cause, 'Remove it, and put units in the header, as in "duration (min)".', rows[0].line)
        history.work = [work for work in map(self._work, rows) if work]
        if hidden := sum(max(count - _MOST_ALIKE_ERRORS, 0) for count in self._errors.values()):
            message = f"{hidden:,} more cells have the same faults."
            history.findings.append(Finding(INVALID, "error", history.source, message, "Correct them in the same way."))
        history.assumptions += [
            "Requests are those of each pod, and an empty cell requests nothing. Pods tolerate every flavor's taints.",
            *([f"These columns are not read: {listing(map(quoted, table.ignored), 10)}."] if table.ignored else []),
        ]
        history.findings += self._mistyped_columns()

    def _decimal_mark(self) -> str:
        if self._spelling.decimal_mark:
            return numbers.MARKS[self._spelling.decimal_mark]
        mark = numbers.proven_mark(self._cells("arrival", "duration", "priority", "pods", *self._resources))
        if mark == ",":
            self._history.assumptions.append("Numbers have a decimal comma, as some of them show.")
        return mark

    def _date_order(self) -> str:
        if self._spelling.date_order:
            return self._spelling.date_order
        order = times.proven_order(self._cells(*self._moments))
        if order:
            self._history.assumptions.append(f"Dates have the {order.replace('_', ' ')}, as some of them show.")
        return order

    def _time_zone(self, given: tzinfo | None) -> tzinfo | None:
        if given is None and times.zones_named(self._cells(*self._moments)) == {False}:
            self._history.assumptions.append("Times name no zone, and are taken as UTC: the clocks never change.")
            return timezone.utc
        return given

    def _cells(self, *meanings: str) -> set[str]:
        positions = [self._table.columns[meaning].position for meaning in meanings if meaning in self._table.columns]
        cells = {row.cells[at] for row in self._table.rows for at in positions if at < len(row.cells)}
        return {cell for cell in cells if len(cell) <= _LONGEST_VALUE}

    def _has_arrival(self, row: Row) -> bool:
        return any(map(str.isdigit, self._text(row, "arrival")))

    def _text(self, row: Row, meaning: str) -> str:
        column = self._table.columns.get(meaning)
        return row.cells[column.position] if column and column.position < len(row.cells) else ""

    def _work(self, row: Row) -> Work | None:
        faults = self._errors.total()
        header = self._table.header.cells
        width = max(position for position, title in enumerate(header) if title) + 1
        if not width <= len(row.cells) <= len(header):
            message = f"The row has {len(row.cells)} cells, and the header has {len(header)}."
            self._fault(
                row, "", message, "Fill it in or remove it. Put quotes around a value that holds the separator."
            )
            return None
        arrival, duration = self._value(row, "arrival", self._moment, 0), self._duration(row)
        start = self._start(row, arrival)
        team, namespace, queue = (self._text(row, meaning) for meaning in ("team", "namespace", "queue"))
        if not (team or namespace or queue):
            self._fault(row, "team", "The row names no team, namespace or queue.", "Fill one in.")
        priority, priority_class = self._value(row, "priority", self._priority, (0, ""))
        requests = (
            (resource, self._value(row, meaning, self._amount, 0)) for meaning, resource in self._resources.items()
        )
        pod_set = PodSet(
            "main",
            self._value(row, "pods", self._pods, 1),
            tuple(sorted(request for request in requests if request[1])),
            node_selector=self._value(row, "node_selector", self._node_selector, ()),
            tolerations=_TOLERATES_ALL,
        )
        if self._errors.total() > faults:
            return None
        key = shortened(self._text(row, "name")) or f"line {row.line}"
        while key in self._keys:
            key += f" (line {row.line})"
        self._keys.add(key)
        workload = Workload(key, namespace, queue, priority, (pod_set,), priority_class=priority_class)
        return Work(workload, arrival, duration, team, f"{self._history.source}:{row.line}", start)

    def _start(self, row: Row, arrival: int) -> int | None:
        text = self._text(row, "start")
        if not (self._spelling.with_starts and text):
            return None
        if "duration" in self._table.columns:
            self._value(row, "start", self._moment, None)  # `_duration` has not read it
        start: int | None = self._read.get(("start", text))
        if start is not None and start < arrival:
            message = f"The start, {quoted(text)}, is before the arrival."
            self._fault(row, "start", message, "Correct one of them.")
        return start

    def _duration(self, row: Row) -> int:
        if "duration" in self._table.columns:
            return self._value(row, "duration", self._length, 0)
        start, end = (self._value(row, meaning, self._moment, None) for meaning in ("start", "end"))
        if start is None or end is None:
            return 0
        if end < start:
            message = f"The end, {quoted(self._text(row, 'end'))}, is before the start."
            self._fault(row, "end", message, "Correct one of them.")
        return end - start

    def _value(self, row: Row, meaning: str, parse: Callable[[str, str], Value], otherwise: Value) -> Value:
        if meaning not in self._table.columns:
            return otherwise
        text = self._text(row, meaning)
        try:
            if len(text) > _LONGEST_VALUE:
                raise CellError("which is too long", "Check the quotes in this row.")
            if (meaning, text) not in self._read:
                self._read[meaning, text] = parse(text, meaning)
        except CellError as error:
            message = f"{shortened(self._table.columns[meaning].title)} is {quoted(text)}, {error.cause}."
            self._fault(row, meaning, message, error.remedy, error.code)
            return otherwise
        value: Value = self._read[meaning, text]
        return value

    def _fault(self, row: Row, meaning: str, message: str, remedy: str, code: str = INVALID) -> None:
        self._errors[meaning, code] += 1
        if self._errors[meaning, code] <= _MOST_ALIKE_ERRORS:
            source = self._history.source
            self._history.findings.append(Finding(code, "error", source, message, remedy, f"{source}:{row.line}"))

    def _moment(self, text: str, meaning: str) -> int:
        column = self._table.columns[meaning]
        if column.unit.lower() not in numbers.TIME_UNITS:
            if _OFFSET.fullmatch(text) and not times.zones_named([text]):
                remedy = (
                    f'Write a date, or put the unit in the header: "{meaning} (s)" for seconds since some moment, '
                    f'"{meaning} (days)" for a spreadsheet\'s serial dates.'
                )
                raise CellError("a number with no unit", remedy, AMBIGUOUS)
            return times.moment(text, self._order, self._zone)
        offset = numbers.number_of(text, self._mark) * numbers.time_unit(column.unit)
        if abs(offset) > 10**13:
            raise CellError("which is centuries away", "Correct it, or the unit in the header.")
        return round(offset)

    def _length(self, text: str, meaning: str) -> int:
        unit = self._table.columns[meaning].unit
        return numbers.duration(
            text, unit if unit.lower() in numbers.TIME_UNITS else self._spelling.duration_unit, self._mark
        )

    def _priority(self, text: str, meaning: str) -> tuple[int, str]:
        if not text or _CLASS_NAME.fullmatch(text.lower()):
            return 0, text.lower()
        return numbers.whole_number(text, self._mark, least=-(2**31)), ""

    def _pods(self, text: str, meaning: str) -> int:
        return numbers.whole_number(text or "1", self._mark, least=1)

    def _amount(self, text: str, meaning: str) -> int:
        return numbers.amount(text or "0", self._resources[meaning], self._table.columns[meaning].unit, self._mark)

    def _node_selector(self, text: str, meaning: str) -> tuple[tuple[str, str], ...]:
        if _LABEL.sub("", text).strip(",; "):
            raise CellError("which is not a list of labels", "Write key=value, with spaces between several.")
        return tuple(sorted(_LABEL.findall(text)))

    def _mistyped_columns(self) -> Iterator[Finding]:
        """A column that is passed over in silence could be the one with the GPUs."""
        source, table = self._history.source, self._table
        absent = [word for word, meaning in MEANINGS.items() if meaning not in table.columns]
        absent = [word for word in absent if is_resource(MEANINGS[word]) or MEANINGS[word] in ("priority", "pods")]
        for title in table.ignored:
            words = re.findall("[a-z]+", title.lower()[:100])
            if near := [match for word in words for match in get_close_matches(word, absent, n=1, cutoff=0.75)]:
                message = f"The column {quoted(title)} is not read, though it looks like {MEANINGS[near[0]]}."
                remedy = f'If it is, name it "{MEANINGS[near[0]]}". Requests are those of each pod.'
                yield Finding(HISTORY_INCOMPLETE, "warning", source, message, remedy, f"{source}:{table.header.line}")
