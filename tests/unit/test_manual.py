"""What the manual names must exist: the targets of its links, its playbooks and its variables."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pytest

from plugins.plugin_utils._playbooks.names import known
from tests.sandbox.programs import ROOT

PAGES = sorted(
    page
    for pattern in ("*.md", "docs/*.md", "examples/*/*.md", "roles/*/README.md", "tests/README.md", "tests/*/README.md")
    for page in ROOT.glob(pattern)
)
NOT_VARIABLES = {
    *(path.stem for folder in ("roles", "plugins/modules") for path in (ROOT / folder).iterdir()),
    "kueue_clusters",  # the inventory's group
    "kueue_digest",  # the example of a mistyped variable
}
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def prose_of(page: Path) -> str:
    return re.sub(r"^ *```.*?^ *```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page: Path) -> Iterator[str]:
    """As GitHub makes them. A repeated heading gets a number."""
    seen: Counter[str] = Counter()
    for heading in re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE):
        anchor = re.sub(r"\]\(.*?\)|[^\w -]", "", heading.strip().lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def dead_links(page: Path) -> Iterator[str]:
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors_of(target)):
            yield link


def missing_paths(text: str) -> list[str]:
    """Of playbooks and examples, as a command gives them from the repository's root."""
    paths = re.findall(r"(?<![\w/.-])(?:playbooks|examples)/[\w/-]+\.\w+", text)
    paths += [f"playbooks/{name}.yml" for name in re.findall(r"ansible-playbook +gpuops\.kueue\.(\w+)", text)]
    return [path for path in paths if not (ROOT / path).exists()]


def unknown_variables(text: str) -> list[str]:
    """A pattern, such as kueue_operator_* or kueue_<option>, names no one variable."""
    names = re.findall(r"(?<![\w./-])kueue_\w+\b(?![*<])", text)
    return sorted(set(names) - known() - NOT_VARIABLES)


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    assert list(dead_links(page)) == []


@each_page
def test_every_playbook_and_example_exists(page):
    assert missing_paths(page.read_text()) == []


@each_page
def test_every_variable_exists(page):
    assert unknown_variables(page.read_text()) == []


def test_an_unknown_variable_is_found_and_a_role_or_a_pattern_is_not_taken_for_one():
    text = "-e kueue_layout=a -e kueue_layuot=b `kueue_gone: 1` kueue_operator kueue_operator_* kueue_plan_<host>"
    assert unknown_variables(text) == ["kueue_gone", "kueue_layuot"]


def test_a_dead_link_is_found_and_code_is_not_taken_for_a_link_or_a_heading(tmp_path):
    (tmp_path / "other.md").write_text("## 1. The `plan`'s [end](x)\n\n## Twice\n\n## Twice\n\n```sh\n# comment\n```\n")
    sound = ["other.md", "other.md#1-the-plans-end", "other.md#twice-1", "#top", "https://example.com/#gone"]
    dead = ["gone.md", "other.md#gone", "other.md#twice-2", "other.md#comment", "#twice"]
    page = tmp_path / "page.md"
    page.write_text("# Top\n`a[0](code)`\n" + "\n".join(f"[`text`]({link})" for link in sound + dead))
    assert list(dead_links(page)) == dead


def test_a_missing_playbook_or_example_is_found():
    text = (
        "ansible-playbook playbooks/site.yml playbooks/gone.yml -e @examples/gone.yml; ansible-playbook gpuops.kueue.no"
    )
    assert missing_paths(text) == ["playbooks/gone.yml", "examples/gone.yml", "playbooks/no.yml"]
