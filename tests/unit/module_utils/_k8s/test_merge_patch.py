import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from plugins.module_utils._k8s.merge_patch import merged, patch_between, patched

KEYS = st.sampled_from("abc")
LEAVES = st.integers(0, 2) | st.lists(st.integers(0, 1), max_size=2)
OBJECTS = st.dictionaries(KEYS, st.recursive(LEAVES, lambda inner: st.dictionaries(KEYS, inner, min_size=1)))


@settings(derandomize=True)
@given(OBJECTS, OBJECTS)
def test_the_patch_between_two_objects_turns_one_into_the_other(before, after):
    untouched = copy.deepcopy(before)

    assert patched(before, patch_between(before, after)) == after
    assert before == untouched
    assert patch_between(before, untouched) == {}


def test_none_removes_a_key_and_a_list_is_replaced_whole():
    assert patched({"a": {"b": 1, "c": [1, 2]}}, {"a": {"b": None, "c": [3]}}) == {"a": {"c": [3]}}


def test_a_mapping_in_which_nothing_is_set_is_not_made():
    assert patched({"a": 1}, {"spec": {"config": {}, "gone": None}}) == {"a": 1}


def test_two_patches_merge_and_keep_their_removals():
    assert merged({"a": {"b": None}, "c": 1}, {"a": {"d": 2}, "c": None}) == {"a": {"b": None, "d": 2}, "c": None}
