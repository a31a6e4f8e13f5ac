"""The parts that reports in Markdown are made of."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from html import escape

from ...module_utils._k8s.wording import listing, option_text
from .findings import (
    LITERAL_DETAILS,
    SEVERITIES,
    FindingGroup,
    details_of,
    entries_to_allow,
    finding_groups,
    rest_of_group,
    standing,
    titled_findings,
)
from .outline import Data, Limits, code_spans, left_out, printable

_ALLOW = option_text("allow")
_DETAILS = {
    "at": "At {}",
    "affects": "Affects {}",
    "remedy": "Remedy: {}",
    "allow": "To accept it, add {} to " + _ALLOW,
}
_MARKUP = re.compile(r"[\\`*_\[\]<>|~&#$!]|^[-+=]")
# GitHub makes links, mentions and emoji of these even when they are escaped, but not inside code.
_LIVE_WORD = re.compile(r"@|://|www\.|#[0-9]|:\w+:|GH-[0-9]", re.IGNORECASE)


def document(blocks: Iterable[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def verdict_blocks(result: Data, title: str, alert: str, facts: Iterable[str]) -> Iterator[str]:
    yield f"## {title}"
    yield f"> [!{alert}]\n> {prose(result['verdict']['summary'])}"
    yield prose(", ".join(facts))


def finding_blocks(result: Data, limits: Limits, severities: Iterable[str] = SEVERITIES) -> Iterator[str]:
    for title, findings in titled_findings(result, severities):
        yield f"### {title}"
        yield "\n".join(finding_items(findings, limits, gated=True))


def bullet_list(sentences: Iterable[str]) -> str:
    return "\n".join(f"- {prose(sentence)}" for sentence in sentences)


def fold(title: str, content: Iterable[str]) -> str:
    """Closed until the reader opens it. The title is HTML, in which only code is safe from links and mentions."""
    words = (
        f"<code>{escape(one)}</code>" if _LIVE_WORD.search(one) else escape(one) for one in printable(title).split()
    )
    body = document(content).strip()
    return f"<details><summary>{' '.join(words)}</summary>\n\n{body}\n\n</details>" if body else ""


def compared(before: str, after: str) -> str:
    return prose(after) if before in ("", after) else f"{prose(before)} \N{RIGHTWARDS ARROW} **{prose(after)}**"


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[str]], text_columns: int) -> str:
    """The first columns hold text, the others numbers. Cells are Markdown already."""
    rule = ["---" if position < text_columns else "--:" for position in range(len(header))]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def prose(text: object) -> str:
    """A message, in which backticks mark code."""
    pieces = (code(piece) if is_code and "|" not in piece else _escaped(piece) for piece, is_code in code_spans(text))
    return re.sub(r"^([0-9]+)([.)])", r"\1\\\2", "".join(pieces).strip())


def _escaped(text: str) -> str:
    return " ".join(
        code(word) if _LIVE_WORD.search(word) else _MARKUP.sub(r"\\\g<0>", word) for word in text.split(" ")
    )


def code(text: object) -> str:
    """A bar would end a table's cell even inside code, so it is spelt out like the backtick."""
    inert = printable(text).replace("`", r"\x60").replace("|", r"\x7c")
    return f"`{inert or ' '}`"


def finding_items(findings: Sequence[Data], limits: Limits, gated: bool) -> Iterator[str]:
    for group in finding_groups(findings, limits):
        for finding in group.shown:
            remark = standing(finding)
            alike = f"{len(group.rest) + 1:,} alike, such as " if group.is_one_entry else ""
            subject = alike + code(finding["subject"]) + (f" ({remark})" if remark else "")
            yield f"- **{prose(finding['code'])}** {subject}: {prose(finding['message'])}"
            for label, text in details_of(finding, gated).items():
                yield "  - " + _DETAILS[label].format(code(text) if label in LITERAL_DETAILS else prose(text))
        if group.rest:
            yield "  " * group.is_one_entry + f"- {prose(left_out(rest_of_group(group)))}"
            yield from _allow_items(group, limits) if gated else ()


def _allow_items(group: FindingGroup, limits: Limits) -> Iterator[str]:
    entries = entries_to_allow(group)
    if entries and limits.errors:
        yield f"  - To accept them, add {listing(map(code, entries), limits.errors)} to {_ALLOW}"
    if entries:
        yield f"  - To accept every risk of this code, add {code(group.code)} to {_ALLOW}"
