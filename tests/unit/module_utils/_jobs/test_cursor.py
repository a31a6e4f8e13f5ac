import pytest

from plugins.module_utils._jobs.cursor import Cursor, MalformedJobError
from plugins.module_utils._kueue.validation.scalars import TEXT, TEXTS, WORDS, open_record


def test_what_is_absent_reads_as_empty():
    absent = Cursor({})["spec"]["deep"]

    assert (absent.path, absent.text(), absent.texts(), absent.entries()) == ("spec.deep", "", {}, [])
    assert (absent.flag(True), absent.integer(3)) == (True, 3)


def test_a_record_gives_all_of_its_fields_in_its_own_order_and_no_others():
    shape = open_record(name=TEXT, labels=TEXTS, args=WORDS)

    read = Cursor({"other": 1, "labels": {"a": True, "b": None}}).read(shape)

    assert list(read.items()) == [("name", ""), ("labels", {"a": "true", "b": ""}), ("args", [])]


def test_ansible_may_hand_over_numbers_and_booleans_as_text():
    assert (Cursor("2").integer(1), Cursor("true").flag(), Cursor(7).text()) == (2, True, "7")


@pytest.mark.parametrize(
    ("value", "read", "cause", "remedy"),
    [
        ("2.0", lambda at: at.integer(1), 'a is "2.0", which is not a whole number', "Write digits only."),
        ("yes", Cursor.flag, 'a is "yes", but must be one of true, false', "Use one of these."),
        ([], Cursor.required, "a is missing", "Add `a`."),
        ({"b": []}, Cursor.texts, "a.b must be text, but is a list", "Write text."),
        ({"worker": 1}, lambda at: at.only("Master", "Worker"), "a.worker is not a known field", "Use `Worker`."),
    ],
)
def test_a_fault_has_its_path_cause_and_remedy(value, read, cause, remedy):
    with pytest.raises(MalformedJobError) as raised:
        read(Cursor({"a": value})["a"])

    assert (str(raised.value), raised.value.remedy) == (cause, remedy)
