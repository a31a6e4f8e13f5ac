"""No input raises, while it is read or later in the plan."""

import json

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from tests.unit.plugin_utils._inputs.loading import SOUND, desired
from tests.unit.plugin_utils._plan.planning import plan_of

REMOVED = "(removed)"
ODDITIES = [
    REMOVED,
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "x",
    "5%",
    "\ud800",
    [],
    ["x"],
    [{}],
    [None],
    {},
    {"x": []},
    {1: 2},
]


def paths_in(value, path=()):
    children = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from paths_in(child, (*path, key))


def altered(value, path, new):
    """A copy, or the value itself where an earlier change took the path away."""
    key = path[0]
    if not (isinstance(value, dict) and key in value) and not (isinstance(value, list) and key in range(len(value))):
        return value
    copy = value.copy()
    if len(path) == 1 and new is REMOVED:
        del copy[key]
    else:
        copy[key] = altered(value[key], path[1:], new) if path[1:] else new
    return copy


def findings_of(options):
    plan = plan_of(**options)
    json.dumps(plan.data, ensure_ascii=False, allow_nan=False).encode()
    return plan.findings


PATHS = [path for path in paths_in(SOUND) if len(path) > 1]
JUNK = st.sampled_from(ODDITIES) | st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8).map("x{}".format),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["name", "kind", "cpu"]), inner),
    max_leaves=3,
)


def test_the_starting_point_is_sound():
    assert [finding for finding in findings_of(SOUND) if finding.severity == "error"] == []


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.sampled_from(PATHS), JUNK), min_size=1, max_size=3))
def test_wrong_values_give_findings(changes):
    options = SOUND
    for path, new in changes:
        options = altered(options, path, new)
    assert all(finding.message and finding.remedy for finding in findings_of(options))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    option=st.sampled_from(["layout", "manifests", "snapshot"]),
    start=st.integers(0, 900),
    length=st.integers(0, 20),
    junk=st.binary(max_size=4) | st.text("&*!<>|{}[]:,-?'\"%\n\t #a1", max_size=6).map(str.encode),
    dump=st.sampled_from([yaml.safe_dump, json.dumps]),
)
def test_damaged_files_give_placed_findings(tmp_path_factory, option, start, length, junk, dump):
    path = tmp_path_factory.getbasetemp() / "damaged.yaml"
    content = dump(SOUND[option] if option == "layout" else SOUND[option][:2]).encode()
    path.write_bytes(content[:start] + junk + content[start + length :])
    if option == "snapshot":
        findings = load_snapshot([str(path)], Files())[1]
    else:
        findings = desired(**{option: str(path)}).findings
    assert all(finding.place.startswith(str(path)) for finding in findings)
