import pytest

from plugins.module_utils._install.readiness import red_hat_delay, upgrade_delay
from plugins.module_utils._olm.packages import OperatorState
from tests.sandbox.objects import deployment, kueue_resource, manifest
from tests.sandbox.stand_in.rhbok_operand import GENERATION


@pytest.mark.parametrize(("generation", "owner"), [("1", "new"), ("2", "deleted")])
def test_a_controller_of_an_earlier_generation_or_resource_does_not_count(generation, owner):
    resource, controller = kueue_resource(), deployment("controller", "home", annotations={GENERATION: generation})
    resource["metadata"] |= {"generation": 2, "uid": "new"}
    controller["metadata"]["ownerReferences"] = [{"uid": owner}]
    assert "has not acted on generation 2" in red_hat_delay(resource, controller).seen


def test_an_upgrade_is_through_once_the_image_is_the_operators_from_whichever_mirror():
    env = [{"name": "RELATED_IMAGE_OPERAND_IMAGE", "value": "example.com/kueue@sha256:2"}]
    operator = OperatorState("home", subscription=manifest("Subscription", "a", spec={"config": {"env": env}}))
    assert "another version" in upgrade_delay(operator, deployment("a", "home", "example.com/kueue@sha256:1")).seen
    assert upgrade_delay(operator, deployment("a", "home", "mirror.example.com/a/kueue@sha256:2")) is None
