from plugins.module_utils._kueue.validation.problems import UNKNOWN_FIELD, UNSUPPORTED, dotted
from plugins.module_utils._kueue.validation.scalars import COUNT, TEXT
from plugins.module_utils._kueue.validation.shapes import ALWAYS, Field, ListOf, Reading, Record, Repeated

QUEUE = Record(
    {"queueName": Field(TEXT, required=True), "podCounts": Field(ListOf(COUNT, most={ALWAYS: 2, (9, 0): 3}))}
)


def test_all_faults_come_at_once_and_a_misspelt_field_is_not_also_missing():
    reading = Reading()

    read = QUEUE.read({"queuename": "a", "podCounts": [1, "x"]}, ("spec",), reading)

    assert read == {"queueName": None, "podCounts": [1, None]}
    assert [dotted(problem.path) for problem in reading.problems] == ["spec.queuename", "spec.podCounts[1]"]
    assert reading.problems[0][2:] == ("Use `queueName`.", UNKNOWN_FIELD)


def test_a_layout_is_in_snake_case_and_gives_kubernetes_names():
    reading = Reading(layout=True)

    assert (QUEUE.read({"queue_name": "a", "pod_counts": []}, (), reading), reading.problems) == (
        {"queueName": "a"},
        [],
    )


def test_a_limit_names_the_release_that_lifts_it():
    reading = Reading()

    QUEUE.read({"queueName": "a", "podCounts": [1, 2, 3]}, (), reading)

    assert [problem[2:] for problem in reading.problems] == [("Use fewer, or upgrade to Kueue 9.0.", UNSUPPORTED)]


def test_a_repeated_part_is_shared_but_its_faults_are_reported_each_time():
    reading = Reading()

    read = ListOf(Repeated(QUEUE)).read([{"queueName": "a"}, {"queueName": "a"}, {}, {}], (), reading)

    assert read[0] is read[1]
    assert [problem.path for problem in reading.problems] == [(2, "queueName"), (3, "queueName")]
