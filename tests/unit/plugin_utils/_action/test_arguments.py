"""Ansible's own types become plain data."""

from datetime import date

from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from plugins.plugin_utils._action.arguments import entries_of, faults_of, plain


class Tagged(str):
    def __str__(self):
        return self


class Number(int):
    pass


def test_subclasses_are_dropped_at_every_depth():
    ((key, (text, number, flag, nothing)),) = plain({Tagged("key"): (Tagged("a"), Number(1), True, None)}).items()
    assert [(type(one), one) for one in (key, text, number, flag)] == [(str, "key"), (str, "a"), (int, 1), (bool, True)]
    assert nothing is None


def test_a_set_becomes_a_list_and_a_date_its_text():
    assert plain([{1.5}, date(2026, 3, 2)]) == [[1.5], "2026-03-02"]


def test_a_list_may_come_as_one_text():
    assert entries_of(["a, b\nc:Kind/x", "", "d"]) == ["a", "b", "c:Kind/x", "d"]


def test_a_mapping_that_the_command_line_cut_short_gets_a_remedy():
    def faults(**given):
        spec = {"variables": {"type": "dict"}, "prune": {"type": "bool"}}
        return faults_of(ArgumentSpecValidator(spec).validate(given).error_messages)

    assert faults(variables='{"POOL":').endswith("""as JSON: -e '{"kueue_variables": {"KEY": "value"}}'""")
    assert "JSON" not in faults(prune="perhaps")
