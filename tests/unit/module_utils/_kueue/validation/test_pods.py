import pytest

from plugins.module_utils._jobs.cursor import Cursor, MalformedJobError
from plugins.module_utils._kueue.validation.pods import pod_spec_shape
from plugins.module_utils._kueue.validation.shapes import Reading


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        ({}, "containers is missing"),
        ({"containers": [{}], "tolerations": [{"operator": "Lt"}]}, "must be one of Equal, Exists"),
        ({"containers": [{"resources": {"request": {"cpu": "1"}}}]}, "request is not a known field"),
    ],
)
def test_a_cluster_may_hold_what_a_job_may_not(spec, cause):
    reading = Reading(observed=True)
    assert (pod_spec_shape(submitted=False).read(spec, (), reading), reading.problems) == (spec, [])

    with pytest.raises(MalformedJobError, match=cause):
        Cursor(spec).read(pod_spec_shape(submitted=True))


def test_of_a_job_only_what_scheduling_depends_on_is_judged():
    container = {"args": [0.5], "resources": {"limits": {"memory": "100m"}}}

    read = Cursor({"containers": [container]}).read(pod_spec_shape(submitted=True))

    assert read["containers"][0]["resources"]["limits"] == {"memory": "100m"}
    assert "args" not in read["containers"][0]
