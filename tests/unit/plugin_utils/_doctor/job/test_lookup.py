"""From a name to a job, and what is said of a name that fits none or several."""

import pytest

from plugins.module_utils._health.job_question import job_named
from plugins.module_utils._jobs.kinds import JOB_KINDS
from plugins.module_utils._k8s.errors import BadInput
from tests.unit.plugin_utils._doctor.examining import of_job, owner, queued_job, running_pod, with_metadata
from tests.unit.plugin_utils._doctor.job.asking import OF_MEMBER, ask
from tests.unit.plugin_utils._plan.planning import queue, running, site, thing, waiting

SITE = [*site(queue("a", 1)), running("first", "a")]


@pytest.mark.parametrize("text", [None, " ", "train", "lab/", "/train", "a/b/c/d", "Job//x", "Lab!/train", "../x"])
def test_a_name_that_is_none_says_how_to_write_one(text):
    with pytest.raises(BadInput, match="NAMESPACE/NAME"):
        job_named(text)


@pytest.mark.parametrize("may", [None, OF_MEMBER])
@pytest.mark.parametrize("kind", [*JOB_KINDS, "SomethingNew"])
def test_a_job_of_any_kind_is_found_by_each_of_its_names(kind, may):
    workload = of_job(waiting("train", "a"), kind)
    workload["metadata"]["annotations"] = {"kueue.x-k8s.io/component-workload-index": "0"}
    names = ["lab/train", f"{kind}/lab/train", f"{kind.lower()}/lab/train/0", f"lab/{workload['metadata']['name']}"]
    found = [ask(name, *SITE, workload, may=may) for name in names]
    assert {(one["job"], one["verdict"]["status"]) for one in found} == {(f"{kind}/lab/train", "waiting")}


def test_a_bare_workload_is_a_job():
    assert ask("lab/first", *SITE)["job"] == "Workload/lab/first"


def test_a_name_of_two_jobs_gets_both_and_a_kind_chooses():
    both = [of_job(waiting("train", "a")), of_job(waiting("train", "a"), "RayCluster")]
    with pytest.raises(BadInput, match="2 jobs are called lab/train: Job/lab/train and RayCluster/lab/train"):
        ask("lab/train", *SITE, *both)
    assert ask("RayCluster/lab/train", *SITE, *both)["job"] == "RayCluster/lab/train"


@pytest.mark.parametrize(
    ("name", "may", "said"),
    [
        ("lab/trian", None, "no job called trian. Did you mean Job/lab/train?"),
        ("RayJob/lab/train", None, "no RayJob called train. Did you mean Job/lab/train?"),
        ("lab/zzz", None, "It has Job/lab/train and Workload/lab/first."),
        ("lba/train", None, "no namespace lba (did you mean lab?)"),
        ("lab/zzz", OF_MEMBER, "that has no Workload could not be seen"),
        ("lab/train", ["LimitRange"], "may not list the jobs and Workloads of namespace lab"),
    ],
)
def test_a_name_that_fits_nothing_gets_the_candidates(name, may, said):
    with pytest.raises(BadInput) as raised:
        ask(name, *SITE, of_job(waiting("train", "a")), may=may)
    assert said in str(raised.value)


def made_by(obj, kind, name):
    return with_metadata(obj, ownerReferences=owner(kind, name))


def test_a_workbench_is_one_job_with_its_stateful_set():
    notebook = thing("Notebook", "desk", "lab", api="kubeflow.org/v1")
    its_set = made_by(queued_job("desk", kind="StatefulSet", api="apps/v1"), "Notebook", "desk")
    objects = [*SITE, notebook, its_set, of_job(waiting("desk", "a"), "StatefulSet")]
    seen, presumed = ask("lab/desk", *objects), ask("Notebook/lab/desk", *objects, may=OF_MEMBER)
    assert [(one["job"], one["verdict"]["status"]) for one in (seen, presumed)] == [
        ("Notebook/lab/desk", "waiting")
    ] * 2
    assert (seen["notes"], "Only the name links StatefulSet/lab/desk" in presumed["notes"][0]) == ([], True)
    assert ask("lab/desk", *objects, may=OF_MEMBER)["job"] == "StatefulSet/lab/desk"


@pytest.mark.parametrize("may", [None, OF_MEMBER])
def test_a_cron_job_is_explained_by_its_run(may):
    cron_job = thing("CronJob", "nightly", "lab", api="batch/v1", spec={})
    run = made_by(queued_job("nightly-29450000"), "CronJob", "nightly")
    found = ask("lab/nightly", *SITE, cron_job, run, of_job(waiting("nightly-29450000", "a")), may=may)
    assert (found["job"], found["workloads"][0]["key"]) == ("CronJob/lab/nightly", "Job/lab/nightly-29450000")


def test_a_pod_stands_for_the_job_that_is_queued_as_a_whole():
    found = ask(
        "lab/train-x", *site(queue("a", 1)), of_job(running("train", "a")), running_pod("train-x", "Job", "train")
    )
    assert (found["job"], found["notes"]) == ("Job/lab/train", ["Pod/lab/train-x is a part of Job/lab/train."])


def test_a_group_of_pods_goes_by_its_own_name_and_by_theirs():
    pod = thing("Pod", "rank-0", "lab", {"kueue.x-k8s.io/pod-group-name": "ring"}, "v1", spec={"containers": []})
    marks = {"kueue.x-k8s.io/is-group-workload": "true"}
    workload = with_metadata(waiting("ring", "a"), annotations=marks, ownerReferences=owner("Pod", "rank-0"))
    assert {ask(name, *SITE, pod, workload)["job"] for name in ("lab/ring", "lab/rank-0")} == {"Pod/lab/ring"}
