import json
from dataclasses import replace

import pytest

from plugins.module_utils._k8s.errors import BadInput, ClusterError
from plugins.module_utils._olm.changes import (
    install_changes,
    leftover_changes,
    operand_changes,
    removal_changes,
    tidying_changes,
)
from plugins.module_utils._olm.packages import INSTALLED_LABEL, LWS, RHBOK, SAVED_SUBSCRIPTION, OperatorState, Request
from tests.sandbox.objects import deployment, manifest, namespace

OURS = {INSTALLED_LABEL: RHBOK}


def channel(name, *versions):
    entries = [{"name": f"{RHBOK}.v{version}", "version": version} for version in versions]
    description = {"version": versions[-1], "installModes": [{"type": "AllNamespaces", "supported": True}]}
    return {"name": name, "entries": entries, "currentCSV": entries[-1]["name"], "currentCSVDesc": description}


def offer(_source, _namespace):
    channels = [channel("stable-v1.3", "1.3.0", "1.3.1"), channel("stable-v1.4", "1.4.0", "1.4.1")]
    return {"status": {"defaultChannel": "stable-v1.4", "channels": channels}}


def installed(version="1.3.1", labels=OURS, **fields):
    csv = f"{RHBOK}.v{version}"
    spec = {"name": RHBOK, "channel": f"stable-v{version[:3]}", "source": "catalog", "sourceNamespace": "marketplace"}
    subscription = manifest("Subscription", "kueue", "ns", labels=labels, spec=spec, status={"installedCSV": csv})
    state = OperatorState(
        "ns",
        namespace_object=manifest("Namespace", "ns", labels=labels),
        groups=[manifest("OperatorGroup", "group", "ns", labels=labels, spec={})],
        subscription=subscription | {"apiVersion": "operators.coreos.com/v1alpha1"},
        csvs=[manifest("ClusterServiceVersion", csv, "ns", spec={"version": version})],
    )
    return replace(state, **fields)


def kinds(changes):
    return [f"{change.action} {change.ref.kind}" for change in changes]


def test_a_first_installation_makes_all_three_objects_and_marks_them():
    planned = install_changes(Request(RHBOK), OperatorState("ns"), offer)

    assert kinds(planned.changes) == ["create Namespace", "create OperatorGroup", "create Subscription"]
    assert all(OURS.items() <= change.after["metadata"]["labels"].items() for change in planned.changes)
    assert (planned.channel, planned.version) == ("stable-v1.4", "1.4.1")


def test_an_installed_operator_needs_neither_a_change_nor_its_catalog():
    planned = install_changes(Request(RHBOK), installed(), read_offer=None)

    assert (planned.clearing, planned.changes, planned.version) == ([], [], "1.3.1")


@pytest.mark.parametrize(("approval", "version", "warnings"), [("Manual", "1.4.0", 0), ("Automatic", "1.4.1", 1)])
def test_only_manual_approval_stays_at_the_starting_csv(approval, version, warnings):
    request = Request(RHBOK, starting_csv=f"{RHBOK}.v1.4.0", approval=approval)

    planned = install_changes(request, OperatorState("ns", namespace("ns")), offer)

    assert (planned.version, len(planned.warnings)) == (version, warnings)


def test_a_reinstallation_saves_the_subscription_before_it_deletes_anything():
    planned = install_changes(Request(RHBOK, channel="stable-v1.4", reinstall=True), installed(), offer)

    assert kinds(planned.clearing) == ["patch OperatorGroup", "delete Subscription", "delete ClusterServiceVersion"]
    saved = json.loads(planned.clearing[0].patch["metadata"]["annotations"][SAVED_SUBSCRIPTION])
    assert [change.after for change in planned.changes] == [saved]
    assert (saved["spec"]["channel"], saved["spec"]["source"]) == ("stable-v1.4", "catalog")


@pytest.mark.parametrize(
    ("options", "state", "error", "said"),
    [
        ({"channel": "stable"}, OperatorState("ns"), BadInput, "one of stable-v1.3 and stable-v1.4"),
        ({"starting_csv": f"{RHBOK}.v1.3.0"}, OperatorState("ns"), BadInput, "channel to stable-v1.3, which has it"),
        ({}, OperatorState("Not_A_Name"), BadInput, "cannot name a namespace"),
        ({"channel": "stable-v1.4"}, installed(), BadInput, "OLM has no upgrade from there"),
        ({"channel": "stable-v1.3", "reinstall": True}, installed("1.4.0"), BadInput, "cannot be downgraded"),
        ({}, installed(subscription=None), ClusterError, "has no Subscription"),
        ({}, installed(groups=installed().groups * 2), ClusterError, "has 2 OperatorGroups"),
        (
            {},
            OperatorState("ns", groups=[manifest("OperatorGroup", "own", "ns", spec={"targetNamespaces": ["ns"]})]),
            ClusterError,
            "install mode OwnNamespace",
        ),
    ],
)
def test_what_olm_could_not_do_is_refused(options, state, error, said):
    with pytest.raises(error, match=said):
        install_changes(Request(RHBOK, **options), state, offer)


def test_our_csv_is_marked_before_its_subscription_goes():
    deletions = ["delete Subscription", "delete ClusterServiceVersion"]

    assert kinds(removal_changes(Request(RHBOK), installed())) == ["patch ClusterServiceVersion", *deletions]
    assert kinds(removal_changes(Request(RHBOK), installed(labels=None))) == deletions


def test_a_namespace_goes_only_if_it_is_ours_and_serves_no_other_operator():
    shared = tidying_changes(Request(RHBOK), installed(neighbours=[manifest("Subscription", "other", "ns")]))

    assert kinds(tidying_changes(Request(RHBOK), installed()).changes) == ["delete OperatorGroup", "delete Namespace"]
    assert tidying_changes(Request(RHBOK), installed(labels=None)).changes == []
    assert (shared.changes, shared.notes) == ([], ["The namespace ns stays, for the Subscription other."])


def test_an_operand_is_made_only_where_one_is_needed_and_missing():
    [change] = operand_changes(Request(LWS), None)

    assert str(change) == "create LeaderWorkerSetOperator/cluster"
    assert operand_changes(Request(LWS), change.after) == operand_changes(Request(RHBOK), None) == []


def test_a_cert_manager_from_helm_is_no_leftover():
    webhook = manifest("MutatingWebhookConfiguration", "cert-manager-webhook")
    from_helm = deployment("cert-manager", "cert-manager", labels={"app.kubernetes.io/managed-by": "Helm"})

    assert len(leftover_changes([webhook, deployment("cert-manager", "cert-manager")])) == 2
    assert leftover_changes([webhook, from_helm]) == []
