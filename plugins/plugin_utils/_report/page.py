"""The shell of a self-contained HTML page, and the parts that pages are made of.

Every helper escapes what it is given, unless another helper made it.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from pathlib import Path

from markupsafe import Markup, escape

from .outline import code_spans, printable

_MOST_COLUMNS_IF_NARROW = 3
# Should any markup ever slip through, it can neither run nor fetch anything.
_SHELL = Markup("""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
{body}
</main>
</body>
</html>
""")


def page(title: str, *parts: object, sheets: Iterable[str] = ()) -> str:
    """`sheets` names more style sheets in this folder."""
    files = (Path(__file__).parent / name for name in ("page.css", *sheets))
    style = Markup("".join(file.read_text(encoding="utf-8") for file in files))
    return str(_SHELL.format(title=printable(title), style=style, body=Markup("\n").join(map(joined, parts))))


def joined(*children: object) -> Markup:
    """Text, markup, and lists or generators of them. None and False stand for nothing."""
    parts = []
    for child in children:
        if isinstance(child, Markup):
            parts.append(child)
        elif isinstance(child, Iterable) and not isinstance(child, str):
            parts.append(joined(*child))
        elif child is not None and child is not False:
            parts.append(escape(printable(child)))
    return Markup("").join(parts)


def tag(name: str, *children: object, **attributes: object) -> Markup:
    """The name may carry classes, as in div.card.wide. An underscore in an attribute's name is a dash."""
    element, *classes = name.split(".")
    pairs = {"class": " ".join(filter(None, classes))} | attributes
    text = Markup("").join(
        Markup(' {}="{}"').format(key.replace("_", "-"), printable(value)) for key, value in pairs.items() if value
    )
    return Markup("<{0}{1}>{2}</{0}>").format(element, text, joined(*children))


def prose(text: object) -> Markup:
    """A message, in which backticks mark code."""
    return joined(tag("code", piece) if is_code else piece for piece, is_code in code_spans(text))


def banner(tone: str, kicker: str, title: str, summary: str, facts: Iterable[str]) -> Markup:
    """The tones, here and below, are good, bad, warn, info and quiet."""
    return tag(
        f"header.banner.{tone}",
        tag("p.kicker", kicker),
        tag("h1", title),
        tag("p.summary", prose(summary)),
        tag("ul.facts", (tag("li", fact) for fact in facts)),
    )


def tiles(entries: Iterable[tuple[str, str, str]]) -> Markup:
    """Headline figures: the tone, the figure and its caption."""
    return tag("ul.tiles", (tag(f"li.{tone}", tag("b", figure), caption) for tone, figure, caption in entries))


def section(title: str, *children: object, aside: object = None) -> Markup:
    """Nothing at all if it would be empty."""
    body = joined(*children)
    return tag("section", tag("div.heading", tag("h2", title), aside), body) if body else Markup()


def fold(title: object, *children: object) -> Markup:
    """Closed until the reader opens it. Nothing at all if it would be empty."""
    body = joined(*children)
    return tag("details.fold", tag("summary", title), body) if body else Markup()


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int) -> Markup:
    """The first columns hold text; the others hold numbers, and are aligned to the right.

    On a narrow screen, each row of a table with many columns becomes a block whose cells carry their own labels.
    """
    is_wide = len(header) > _MOST_COLUMNS_IF_NARROW

    def row_of(element: str, cells: Sequence[object], labels: Iterable[str]) -> Markup:
        labelled = enumerate(zip(cells, chain(labels, repeat("")), strict=False))
        return tag(
            "tr",
            (tag(element + ".number" * (at >= text_columns), cell, data_label=label) for at, (cell, label) in labelled),
        )

    head = tag("thead", row_of("th", header, ())) if any(header) else None
    body = tag("tbody", (row_of("td", cells, header if is_wide else ()) for cells in rows))
    return tag("div.scroll", tag("table" + ".wide" * is_wide, head, body))


def sentences(lines: Iterable[str]) -> Markup:
    return tag("ul.sentences", (tag("li", prose(line)) for line in lines))


def pill(tone: str, text: str) -> Markup:
    return tag(f"span.pill.{tone}", text)


def note(text: str, tone: str = "quiet") -> Markup:
    return tag(f"p.note.{tone}", prose(text)) if text else Markup()


def legend(entries: Iterable[tuple[str, str]]) -> Markup:
    """Each entry is the class of a bar's segment, and what it means."""
    return tag("ul.legend", (tag("li", tag(f"i.{segment}"), meaning) for segment, meaning in entries))


def track(label: str, scale: float, segments: Iterable[tuple[str, float, float]], mark: float | None = None) -> Markup:
    """Segments of class, start and end on a track from 0 to scale. The label says the same in words."""

    def percent(value: float) -> float:
        return min(value / scale, 1) * 100 if scale else 0

    return tag(
        "div.bar",
        (
            tag(f"i.{name}", style=f"left:{percent(start):.2f}%;width:{percent(end) - percent(start):.2f}%")
            for name, start, end in segments
            if end > start
        ),
        mark is not None and mark <= scale and tag("i.capacity", style=f"left:{percent(mark):.2f}%"),
        role="img",
        aria_label=label,
        title=label,
    )
