"""A fact is one line of text that is true of a release. A later release may add facts, and must lose none."""

import json
from difflib import get_close_matches

from tests.sandbox.programs import ROOT

STORED = ROOT / "tests" / "stored"
# Ansible's own, which differ between its versions.
ANSIBLE_KEYS = {"ansible_facts", "deprecations", "exception", "failed", "invocation", "warnings"}
MOST_EXPLAINED = 25


def releases():
    return sorted(STORED.iterdir())


def text_of(value):
    return json.dumps(value, sort_keys=True)


def collections_of(root):
    return root / "playbooks" / "collections"


def keys_of_result(name, result):
    public = {key: value for key, value in result.items() if key not in ANSIBLE_KEYS and not key.startswith("_")}
    # A diff is for people to read, in whichever form Ansible can show.
    shown = {f"{name} has a diff"} if public.pop("diff", None) else set()
    return keys_of(name, public) | shown


def keys_of(path, value):
    """Each key at each depth, with the type of its value."""
    facts = {f"{path} is {'null' if value is None else 'a ' + type(value).__name__}"}
    if isinstance(value, dict):
        return facts.union(*(keys_of(f"{path}.{key}", item) for key, item in value.items()))
    if isinstance(value, list):
        return facts.union(*(keys_of(f"{path}[]", item) for item in value))
    return facts


def write_facts(release, name, facts):
    assert not any("\n" in fact for fact in facts)
    (release / "facts").mkdir(exist_ok=True)
    (release / "facts" / f"{name}.txt").write_text("".join(f"{fact}\n" for fact in sorted(facts)))


def lost_facts(release, name, today):
    recorded = set((release / "facts" / f"{name}.txt").read_text().splitlines())
    assert recorded, f"{release.name} has no facts about {name}"
    return sorted(recorded - today)


def assert_kept(release, name, today):
    __tracebackhide__ = True
    if lost := lost_facts(release, name, today):
        new = today.difference((release / "facts" / f"{name}.txt").read_text().splitlines())
        lines = [f"{len(lost)} facts of {release.name} about {name} no longer hold."]
        for fact in lost[:MOST_EXPLAINED]:
            lines += [f"was: {fact}", *(f"now: {close}" for close in get_close_matches(fact, new, n=1))]
        raise AssertionError("\n".join(lines))
