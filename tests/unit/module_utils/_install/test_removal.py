import pytest

from plugins.module_utils._install.queued_work import QueuedJob, QueuedWork, is_held_back
from plugins.module_utils._install.removal import PACKAGES, Removal, cleaned_up, openshift_ai_changes
from plugins.module_utils._k8s.errors import ClusterError
from plugins.module_utils._k8s.kinds import QUEUE_LABEL, Ref, ref_of
from plugins.module_utils._olm.packages import CERT_MANAGER, INSTALLED_LABEL, JOBSET, RHBOK, OperatorState
from tests.sandbox.objects import deployment, kueue_resource, manifest


def operators(ours=(), theirs=()):
    def state(package):
        subscription = manifest("Subscription", package, package, labels={INSTALLED_LABEL: package * (package in ours)})
        return OperatorState(package, subscription=subscription if package in (*ours, *theirs) else None)

    return {package: state(package) for package in PACKAGES}


def without_users(removal):
    removal.add_operators(lambda package, except_in: [], [])
    return removal


def test_all_that_we_installed_goes_in_order():
    removal = without_users(Removal(operators([CERT_MANAGER, RHBOK]), kueue_resource(), None, ()))
    assert (removal.empties_queues, list(removal.operators)) == (True, [RHBOK, CERT_MANAGER])


def test_what_a_kueue_that_stays_needs_stays_too():
    states = operators([JOBSET, CERT_MANAGER], theirs=[RHBOK])
    removal = without_users(Removal(states, kueue_resource(["JobSet"]), None, ()))
    assert (removal.resource, removal.empties_queues, removal.operators, removal.lost) == (None, False, {}, [])
    assert "The operator job-set stays while it is used by Kueue." in removal.staying
    assert Removal(states, kueue_resource(["JobSet"]), None, [RHBOK]).empties_queues


@pytest.mark.parametrize("ours", [True, False])
def test_upstreams_queues_go_only_with_a_release_that_we_applied(ours):
    controller = deployment("kueue-controller-manager", "home", labels={INSTALLED_LABEL: "kueue"} if ours else None)
    assert Removal(operators(), None, controller, ()).empties_queues is ours


def work(*names, owner=None, stranded=()):
    jobs = [manifest("Job", name, "team") for name in names]
    for job in jobs if owner else ():
        job["metadata"]["ownerReferences"] = [{"kind": "Pipeline", "name": owner, "controller": True}]
    queued = {ref_of(job): QueuedJob(job, [{**job, "kind": "Workload"}]) for job in jobs}
    return QueuedWork(queued, [Ref("Job", "team", name) for name in stranded])


def removal_of(work, delete_jobs=True):
    made = Removal(operators([RHBOK]), kueue_resource(), None, ())
    made.add_queues(work, [], delete_jobs)
    return made


def test_a_loss_needs_a_yes_and_running_work_one_of_its_own():
    removal_of(work("train")).require_go_ahead(confirmed=True)
    with pytest.raises(ClusterError, match="This would be lost: 1 unfinished"):
        removal_of(work("train")).require_go_ahead(confirmed=False)
    with pytest.raises(ClusterError, match="delete_jobs"):
        removal_of(work("train"), delete_jobs=False).require_go_ahead(confirmed=True)


def test_jobs_that_arrive_go_only_with_delete_jobs_and_are_named():
    with pytest.raises(ClusterError, match="these jobs arrived: Job/team/late"):
        removal_of(work(), delete_jobs=False).add_arrivals(work("late"))

    removal = removal_of(work("train"))
    removal.add_arrivals(work("late", stranded=["paused"]))
    assert removal.lost[-1].endswith("with their jobs: Job/team/late.")
    assert removal.staying[-1].endswith("deletes them: Job/team/paused.")


@pytest.mark.parametrize("arrived", [work("late"), work(stranded=["late"])])
def test_what_the_plan_did_not_name_stops_a_removal_that_is_held_to_it(arrived):
    planned = removal_of(work("train")).subjects()
    removal = removal_of(work("train"))
    removal.hold_to(planned)

    with pytest.raises(ClusterError, match="The plan did not have Job/team/late"):
        removal.add_arrivals(arrived)
    with pytest.raises(ClusterError, match="The plan did not have Job/team/late"):
        removal_of(arrived).hold_to(planned)


def test_a_job_that_comes_back_stops_the_removal():
    removal = removal_of(work("step-1", owner="nightly"))
    assert removal.staying[0].endswith("may make them again: Pipeline/team/nightly.")
    with pytest.raises(ClusterError, match=r"made again: Job/team/step-2\. Stop Pipeline/team/nightly"):
        removal.add_arrivals(work("step-2", owner="nightly"))
    with pytest.raises(ClusterError, match="made again: Job/team/train"):
        removal_of(work("train")).add_arrivals(work("train"))


QUEUED = {"metadata": {"labels": {QUEUE_LABEL: "q"}}}


@pytest.mark.parametrize(
    ("kind", "fields", "held_back"),
    [
        ("Job", {**QUEUED, "spec": {"suspend": True}}, True),
        ("PyTorchJob", {**QUEUED, "spec": {"runPolicy": {"suspend": True}}}, True),
        ("Job", {**QUEUED, "spec": {"suspend": False}}, False),
        ("Job", {"spec": {"suspend": True}}, False),
        ("RayJob", {**QUEUED, "spec": {"suspend": True}, "status": {"jobDeploymentStatus": "Complete"}}, False),
        ("Pod", {"spec": {"schedulingGates": [{"name": "kueue.x-k8s.io/admission"}]}}, True),
        ("Pod", {"spec": {"schedulingGates": [{"name": "example.com/other"}]}}, False),
        ("CronJob", {"spec": {"jobTemplate": {**QUEUED, "spec": {"suspend": True}}}}, True),
        ("CronJob", {"spec": {"jobTemplate": {**QUEUED, "spec": {}}}}, False),
        ("CronJob", {"spec": {"suspend": True, "jobTemplate": {**QUEUED, "spec": {"suspend": True}}}}, False),
    ],
)
def test_what_waits_for_kueue_to_let_it_start(kind, fields, held_back):
    assert is_held_back({"kind": kind, "metadata": {}, **fields}) is held_back


@pytest.mark.parametrize(("version", "doomed"), [("1.1.0", [0, 1]), ("1.2.0", [0]), ("", [0])])
def test_what_the_operators_clean_up_takes_along(version, doomed):
    names = ("my-kueue-readers", "kueue-batch-user-role", "kueue-operator-role", "other")
    roles = [manifest("ClusterRole", name, apiVersion="rbac.authorization.k8s.io/v1") for name in names]
    assert cleaned_up(roles, version) == [roles[index] for index in doomed]


def test_only_an_openshift_ai_that_uses_this_kueue_is_released():
    clusters = [
        manifest("DataScienceCluster", state, spec={"components": {"kueue": {"managementState": state}}})
        for state in ("Managed", "Unmanaged", "Removed")
    ]
    assert list(map(str, openshift_ai_changes(clusters))) == ["patch DataScienceCluster/Unmanaged"]
