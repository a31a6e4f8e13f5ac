from benchmarks.model import SPEED_CUT, measure_shape, report
from benchmarks.model_shapes import BASELINE, LARGE
from plugins.module_utils._kueue.installation import Installation


def test_the_shapes_are_as_large_as_kueues():
    assert [(len(shape.queue_names("")), len(shape.work())) for shape in (BASELINE, LARGE)] == [
        (30, 15_000),
        (1000, 50_000),
    ]


def test_a_cut_is_replayed_to_its_end():
    figures = measure_shape(SPEED_CUT._replace(cohorts=1), Installation(), repeats=1)
    assert (figures["workloads"], figures["preemptions"] > 0) == (300, True)
    # The last large workloads arrive at 6 s, and run for 1 s.
    assert figures["simulated_seconds"] >= 7
    assert "No real Kueue was compared" in report({"shapes": {"cut": figures}})
