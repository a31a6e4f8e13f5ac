from hashlib import sha256

import pytest

from plugins.plugin_utils._playbooks.approval import allow_entries, approved, artifact, artifact_name, stale_parts
from tests.unit.plugin_utils._playbooks.variables import reading

QUEUES, INSTALLATION = "the queues or the risks", "the operators, settings, nodes or add-ons"
NAME = artifact_name(reading(inventory_hostname="lab"))
RISK = {"severity": "risk", "code": "evicts", "subject": "ClusterQueue/a"}
ONE, TWO = (f"sha256:{digit * 64}" for digit in "12")  # of release 1.0


def planned(given=None, *, digest=ONE, changes=(), findings=(), **parts):
    plan = {"digest": digest, "cluster": {"id": "uid"}, "verdict": {"summary": "Safe."}}
    result = {"plan": plan | {"changes": changes, "findings": findings}, "_parts": parts}
    return reading(
        inventory_hostname="lab",
        kueue_queues_result=result | {"_first_plan": {"released_digests": [digest]}},
        **{NAME: given},
    )


def test_the_hashed_bytes_are_those_that_stored_approvals_were_made_from():
    read = planned(
        operator={"pending": ["release"], "summary": ["Apply /größe/😀.yml"]},
        lws={"pending": [], "summary": ["Nothing to do."]},
        nodes={"changes": ["taint"], "upcoming": [{"z": None, "a": [1, True]}]},
        openshift_ai={"changes": ["late"]},
        appwrapper={"changes": ["create"]},
    )
    hashed = (
        rb'["uid", {"appwrapper": ["create"], "lws": [], "nodes": ["taint", {"a": [1, true], "z": null}], '
        rb'"openshift_ai": ["late"], "operator": ["Apply /gr\u00f6\u00dfe/\ud83d\ude00.yml"], "viz": []}]'
    )
    assert artifact(read) == {
        "digest": ONE,
        "installation_digest": f"sha256:{sha256(hashed).hexdigest()}",
        "summary": "Safe.",
    }


def test_a_later_artifact_is_left_to_the_plan():
    given = {"digest": f"{TWO}.more.0", "installation_digest": "other"}
    assert stale_parts(planned(given, changes=["a"], viz={"changes": ["create"]})) == []


def test_hosts_that_differ_only_in_punctuation_have_their_own_artifacts():
    names = [artifact_name(reading(inventory_hostname=host)) for host in ("ö-b", "ö.b")]
    assert names == [f"kueue_plan___b_{sha256(host.encode()).hexdigest()[:8]}" for host in ("ö-b", "ö.b")]


@pytest.mark.parametrize("given", [None, "", {}, {"digest": "d"}, {"digest": "", "installation_digest": "i"}])
def test_an_artifact_without_both_digests_approves_nothing(given):
    assert approved(planned(given)) == {}
    assert stale_parts(planned(given, changes=["a"])) == [QUEUES]


@pytest.mark.parametrize(
    ("since", "parts"),
    [
        ({}, []),
        ({"digest": TWO}, [QUEUES]),
        ({"digest": TWO, "changes": [], "findings": [RISK]}, [QUEUES]),
        ({"viz": {"changes": ["delete"]}}, [INSTALLATION]),
        ({"digest": TWO, "nodes": {"changes": ["taint"]}}, [QUEUES, INSTALLATION]),
        ({"digest": TWO, "changes": [], "viz": {"changes": []}}, []),
    ],
)
def test_a_part_is_stale_if_it_differs_and_has_something_left_to_do(since, parts):
    proposed = {"changes": ["a"], "viz": {"changes": ["create"]}}
    assert stale_parts(planned(artifact(planned(**proposed)), **proposed | since)) == parts


def test_each_risk_that_is_not_allowed_is_one_entry():
    others = [RISK | {"code": "a", "allowed": True}, RISK | {"code": "b", "severity": "warning"}]
    assert allow_entries(planned(findings=[RISK, *others, RISK])) == ["evicts:ClusterQueue/a"]
