import pytest

from plugins.module_utils._kueue.pod_sets import pod_set_of


def container(cpu, **fields):
    return {"resources": {"requests": {"cpu": cpu}}, **fields}


@pytest.mark.parametrize(
    ("spec", "millicores"),
    [
        ({"containers": [container(1), {"resources": {"limits": {"cpu": 2}}}]}, 3000),
        ({"initContainers": [container(4)], "containers": [container(1)]}, 4000),
        ({"initContainers": [container(1, restartPolicy="Always"), container(4)], "containers": [container(1)]}, 5000),
        ({"containers": [container(1)], "overhead": {"cpu": "250m"}}, 1250),
        ({"containers": [container("400u"), container("400u")]}, 1),
    ],
)
def test_a_pod_is_charged_its_peak_and_rounded_once(spec, millicores):
    assert pod_set_of("main", 1, spec).requests == (("cpu", millicores),)


def test_a_request_above_its_limit_is_a_violation():
    spec = {"containers": [{"resources": {"requests": {"cpu": 2}, "limits": {"cpu": 1}}}]}

    assert str(pod_set_of("main", 1, spec).violation) == "a container requests 2 cpu, above its limit of 1"
