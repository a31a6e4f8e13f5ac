import pytest

from plugins.module_utils._k8s.errors import ClusterError
from plugins.module_utils._k8s.kinds import PLACEHOLDER_QUEUE
from plugins.module_utils._k8s.snapshot import Snapshot
from plugins.module_utils._submit.checks import choose_queue, framework_of
from tests.sandbox.objects import manifest

UNREADABLE = Snapshot(unreadable={"LocalQueue": "forbidden"})


def queues(*names):
    return Snapshot().changed(manifest("LocalQueue", name, "team") for name in names)


@pytest.mark.parametrize(
    ("named", "snapshot", "chosen"),
    [("", queues("a", PLACEHOLDER_QUEUE), "a"), ("", queues("a", "default"), "default"), ("b", UNREADABLE, "b")],
)
def test_the_queue_that_is_chosen(named, snapshot, chosen):
    assert choose_queue(named, "team", snapshot) == chosen


@pytest.mark.parametrize(
    ("named", "snapshot", "words"),
    [("", queues("a", "b"), "has several"), ("", UNREADABLE, "none can be looked up"), ("gpu", queues("gpus"), "gpus")],
)
def test_where_no_queue_can_be_chosen(named, snapshot, words):
    with pytest.raises(ClusterError, match=words):
        choose_queue(named, "team", snapshot)


def test_a_framework_is_known_by_kind_and_group():
    assert framework_of(manifest("TrainJob", "a", apiVersion="trainer.kubeflow.org/v1alpha1")) == "TrainJob"
    assert framework_of(manifest("Job", "a", apiVersion="batch.volcano.sh/v1alpha1")) is None
