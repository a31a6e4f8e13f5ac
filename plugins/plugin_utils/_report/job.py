"""The explanation of one job for the terminal, in Markdown, and as a page. The answer comes first."""

from __future__ import annotations

from collections.abc import Iterator

from ...module_utils._k8s.wording import listing
from . import markdown, text
from .outline import Data, cluster_facts
from .page import banner, page, prose, section, sentences, tag

# The role in a terminal, the alert in Markdown and the tone of a page.
_LOOKS = {
    **dict.fromkeys(("running", "admitted"), ("ok", "TIP", "good")),
    **dict.fromkeys(("blocked", "deactivated", "stuck", "no_workload"), ("error", "CAUTION", "bad")),
    **dict.fromkeys(("finished", "idle"), ("title", "NOTE", "info")),
}
_IN_BETWEEN = ("warn", "IMPORTANT", "warn")
_TITLES = {"no_workload": "No Workload", "outside_kueue": "Outside Kueue"}
_MOST_IN_THE_WAY = 3

_Rows = list[tuple[str, list[str]]]  # a label, and its sentences


def render_text(explanation: Data, paint: text.Paint) -> str:
    title, role = _title(explanation), _look(explanation)[0]
    head = text.wrapped(f"{title.upper()}: {explanation['verdict']['summary']}", 0)
    facts = _facts(explanation)
    width = max(len(label) for label, _said in facts) + len(": ")
    rows = [
        line
        for label, said in facts
        for position, one in enumerate(said)
        for line in text.wrapped(one, 2, ("" if position else f"{label}:").ljust(width))
    ]
    lists = (text.bullets(label, said, paint) for label, said in _lists(explanation))
    foot = text.wrapped(", ".join(cluster_facts(explanation)), 0)
    return text.paragraphs([*(paint(line, role) for line in head), *rows], *lists, foot)


def render_markdown(explanation: Data) -> str:
    title = f"Kueue job: {_title(explanation).lower()}"
    blocks = [*markdown.verdict_blocks(explanation, title, _look(explanation)[1], cluster_facts(explanation))]
    blocks.append("\n".join(f"- **{label}:** {markdown.prose(' '.join(said))}" for label, said in _facts(explanation)))
    for label, said in _lists(explanation):
        blocks += [f"### {label}", markdown.bullet_list(said)]
    return markdown.document(blocks)


def render_html(explanation: Data) -> str:
    title, summary = _title(explanation), explanation["verdict"]["summary"]
    facts = (
        (tag("dt", label), tag("dd", (tag("p", prose(one)) for one in said))) for label, said in _facts(explanation)
    )
    return page(
        f"{explanation['job']}: {title.lower()}",
        banner(_look(explanation)[2], "Kueue job", title, summary, cluster_facts(explanation)),
        tag("section", tag("dl.card.answer", facts)),
        (section(label, tag("div.card", sentences(said))) for label, said in _lists(explanation)),
        sheets=["job.css"],
    )


def _title(explanation: Data) -> str:
    status = str(explanation["verdict"]["status"])
    return _TITLES.get(status, status.capitalize())


def _look(explanation: Data) -> tuple[str, str, str]:
    return _LOOKS.get(explanation["verdict"]["status"], _IN_BETWEEN)


def _facts(explanation: Data) -> _Rows:
    cause, queue, twin = explanation["cause"], explanation["queue"] or {}, explanation["kueue_message_of"]
    said = explanation["kueue_message"]
    label = "Detail" if explanation["verdict"]["status"] in ("admitted", "running", "finished") else "Why"
    rows = [
        (label if cause["certain"] else f"{label} (not certain)", [cause["message"]]),
        ("Starts", [(explanation["start"] or {}).get("message")]),
        ("Kueue says", [said, twin and f"It said that of {twin}, which asks for the same."]),
        ("Queue", [queue.get("message"), queue.get("status")]),
        ("In the way", list(_in_the_way(explanation["in_the_way"]))),
        ("Preemption", explanation["not_preempted"]),
        ("Evicted", [(explanation["eviction"] or {}).get("message")]),
        ("Note", explanation["notes"]),
    ]
    return [(label, present) for label, some in rows if (present := list(filter(None, some)))]


def _in_the_way(rows: list[Data]) -> Iterator[str]:
    yield from (row["message"] for row in rows[:_MOST_IN_THE_WAY])
    if rest := rows[_MOST_IN_THE_WAY:]:
        yield f"Also {listing((row['key'] for row in rest), _MOST_IN_THE_WAY)}."


def _lists(explanation: Data) -> _Rows:
    titles = {"owner_can": "Its owner can", "administrator_can": "An administrator can", "not_seen": "Not seen"}
    return [(title, explanation[key]) for key, title in titles.items() if explanation[key]]
