import pytest

from plugins.module_utils._install.removal import PACKAGES, Removal, cleaned_up, openshift_ai_changes
from plugins.module_utils._k8s.errors import ClusterError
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


def test_a_loss_needs_a_yes_and_running_work_one_of_its_own():
    def removal(delete_jobs):
        made = Removal(operators([RHBOK]), kueue_resource(), None, ())
        made.add_queues([manifest("Workload", "train", "team")], [], delete_jobs)
        return made

    removal(delete_jobs=True).require_go_ahead(confirmed=True)
    with pytest.raises(ClusterError, match="This would be lost: 1 unfinished"):
        removal(delete_jobs=True).require_go_ahead(confirmed=False)
    with pytest.raises(ClusterError, match="delete_jobs"):
        removal(delete_jobs=False).require_go_ahead(confirmed=True)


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
