"""Advice for the terminal, in Markdown, and as a page."""

from __future__ import annotations

from collections.abc import Iterator

from markupsafe import Markup

from ...module_utils._k8s.wording import counted, listing, option_text, plural
from . import html, markdown, text
from .findings import HARM, WARNINGS, identity
from .outline import Data, Limits, cluster_facts, left_out, printable
from .page import banner, page, section, sentences, tag
from .plan.evictions import chosen_evictions, loss_of, reason_of, rest_of_evictions, with_loss

_TITLES = {"advised": "Advice", "impossible": "Not possible", "not_found": "Nothing found", "invalid": "Invalid"}
_LIMITS = Limits(errors=20, findings=4)
_MOST_EVICTIONS, _MOST_DIFF_LINES, _MOST_ENTRIES = 8, 60, 12
_TOLD_AS_HARM = ("evicts-running-work", "admitted-between-writes")
_Told = dict[tuple[str, str, str], int]  # the option under which a finding is printed, or 0 if the advice has it
_Part = tuple[str, list[str], list[str]]  # a title, sentences, and the lines of a diff


def render_text(advice: Data, paint: text.Paint) -> str:
    status = advice["verdict"]["status"]
    role = "ok" if status == "advised" else "error"
    head = text.verdict_lines(advice, _TITLES[status], role, cluster_facts(advice), paint)
    roles = {"+": "add", "-": "remove"}
    parts = (
        [
            *text.bullets(title, said, paint),
            *(f"    {paint(one, roles[one[0]]) if one[:1] in roles else one}" for one in diff),
        ]
        for title, said, diff in _parts(advice)
    )
    errors, warnings = (text.finding_sections(advice, paint, severities) for severities in (HARM, WARNINGS))
    return text.paragraphs(head, *errors, *parts, *warnings)


def render_markdown(advice: Data) -> str:
    status = advice["verdict"]["status"]
    alert = "TIP" if status == "advised" else "CAUTION"
    title = f"Kueue: {_TITLES[status].lower()}"
    blocks = [*markdown.verdict_blocks(advice, title, alert, cluster_facts(advice))]
    blocks += markdown.finding_blocks(advice, _LIMITS, HARM)
    for title, said, diff in _parts(advice):
        blocks += [f"### {markdown.prose(title)}", markdown.bullet_list(said)]
        # Longer than any run of backticks that a line could hold.
        fence = "`" * max([3, *(one.count("`") + 1 for one in diff)])
        blocks += ["\n".join([f"{fence}diff", *diff, fence])] if diff else []
    return markdown.document([*blocks, *markdown.finding_blocks(advice, _LIMITS, WARNINGS)])


def render_html(advice: Data) -> str:
    status, summary = advice["verdict"]["status"], advice["verdict"]["summary"]
    head = banner(
        "good" if status == "advised" else "bad",
        "Kueue advice",
        _TITLES[status],
        summary,
        cluster_facts(advice),
    )
    cards = (section(title, tag("div.card", sentences(said), _diff(diff))) for title, said, diff in _parts(advice))
    errors, warnings = (html.finding_sections(advice, severities) for severities in (HARM, WARNINGS))
    return page(f"Kueue: {_TITLES[status].lower()}", head, errors, cards, warnings)


def _diff(lines: list[str]) -> Markup:
    tones = {"+": ".added", "-": ".removed"}
    return tag("pre.diff", (tag(f"span{tones.get(one[:1], '')}", one) for one in lines)) if lines else Markup()


def _parts(advice: Data) -> Iterator[_Part]:
    if advice["obstacles"]:
        yield (
            "What is in the way",
            [f"{one['subject']}: {one['message']} {one['remedy']}" for one in advice["obstacles"]],
            [],
        )
    told = dict.fromkeys(map(identity, advice.get("findings") or ()), 0)
    for number, option in enumerate(advice["options"], 1):
        lines = [printable(line.rstrip("\r")) for line in option["diff"].split("\n")[2:-1]]
        rest = [left_out(f"... and {len(lines) - _MOST_DIFF_LINES:,} more lines")] if lines[_MOST_DIFF_LINES:] else []
        yield f"Option {number}", list(_sentences(option, number, told)), lines[:_MOST_DIFF_LINES] + rest
    if advice["wait_for"]:
        yield "Or change nothing", [f"The goals are met {_once(advice['wait_for'])}."], []
    if advice["notes"]:
        yield "What else could help", advice["notes"], []


def _sentences(option: Data, number: int, told: _Told) -> Iterator[str]:
    harm = option["harm"]
    yield option["summary"]
    groups, more = chosen_evictions(harm["evictions"], _MOST_EVICTIONS)
    for one in (eviction for alike in groups for eviction in alike):
        yield f"Evicts {one['victim']} {with_loss(reason_of(one), one)}."
    if len(harm["evictions"]) > 1:
        if more:
            yield left_out(f"And {rest_of_evictions(more)}")
        yield f"In all it loses {loss_of(harm) or 'no GPU'}."
    if not harm["evictions"]:
        yield "Evicts nothing."
    if harm["may_also_evict"]:
        yield f"Depending on timing, Kueue may evict {listing(harm['may_also_evict'])}."
    if option["wait_for"]:
        yield (
            f"With {option_text('pace', 'gradual')} it evicts nothing, and meets the goals {_once(option['wait_for'])}."
        )
    yield from option["notes"]
    if option["verdict"]["status"] == "unverified":
        yield option["verdict"]["summary"]
    yield from _findings(option["findings"], number, told)
    at_once, gradual = option["allow"], option["allow_if_gradual"]
    if at_once:
        yield _to_apply("at either pace" if at_once == gradual else "at once", at_once)
    if gradual and gradual != at_once:
        yield _to_apply(f"with {option_text('pace', 'gradual')}", gradual)


def _findings(findings: list[Data], number: int, told: _Told) -> Iterator[str]:
    """The first of each code. What an earlier option has too is only pointed to."""
    by_code: dict[str, list[Data]] = {}
    for finding in findings:
        if finding["code"] not in _TOLD_AS_HARM and told.get(identity(finding)) != 0:
            by_code.setdefault(finding["code"], []).append(finding)
    for code, (first, *_alike) in by_code.items():
        earlier = told.setdefault(identity(first), number)
        yield f"{code}: " + (first["message"] if earlier == number else f"As in option {earlier}.")
    if rest := [code for code, alike in by_code.items() for _finding in alike[1:]]:
        codes = f"{plural(len(set(rest)), 'code')} {listing(dict.fromkeys(rest))}"
        yield left_out(f"Its plan has {counted(len(rest), 'more finding')} with the {codes}")


def _to_apply(pace: str, entries: list[str]) -> str:
    sentence = f"To apply it {pace}, add {listing(entries, _MOST_ENTRIES)} to {option_text('allow')}"
    return left_out(sentence) if entries[_MOST_ENTRIES:] else f"{sentence}."


def _once(keys: list[str]) -> str:
    return f"once {listing(keys, 10)} {'has' if len(keys) == 1 else 'have'} ended"
