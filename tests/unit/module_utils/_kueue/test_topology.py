import pytest

from plugins.module_utils._k8s.capacity import HOSTNAME_LABEL
from plugins.module_utils._kueue.topology import Slice, TopologyRequest, placement_of
from plugins.module_utils._kueue.validation.shapes import Reading
from plugins.module_utils._kueue.validation.topology import TOPOLOGY_ASSIGNMENT

SLICED = {"podSetSliceRequiredTopology": "rack", "podSetSliceSize": 2}
PACKED = {
    "domainCount": 2,
    "valuesPerLevel": [{"universal": "b1"}, {"individual": {"prefix": "r", "suffix": "-x", "roots": ["2", ""]}}],
    "podCounts": {"individual": [3, 1]},
}


@pytest.mark.parametrize(
    ("stated", "read"),
    [
        ({"podIndexLabel": "index", "podSetGroupName": "g"}, None),
        ({"preferred": "block", **SLICED}, TopologyRequest("preferred", "block", (Slice("rack", 2),))),
        ({"unconstrained": True}, TopologyRequest("unconstrained")),
        ({"unconstrained": False}, TopologyRequest("required", "")),
        (SLICED, TopologyRequest("slices", "", (Slice("rack", 2),))),
        (SLICED | {"podSetSliceSize": 0}, TopologyRequest("required", "")),
        ({"podSetSliceRequiredTopology": "rack"}, TopologyRequest("slices", "", (Slice("rack", 1),))),
    ],
)
def test_requests(stated, read):
    assert TopologyRequest.of(stated) == read


@pytest.mark.parametrize(
    ("assignment", "placement"),
    [
        ({"levels": ["block", "rack"], "slices": [PACKED]}, {"b1/r2-x": 3, "b1/r-x": 1}),
        (
            {"levels": ["block", "rack"], "slices": [PACKED | {"podCounts": {"universal": 2}}] * 2},
            {"b1/r2-x": 4, "b1/r-x": 4},
        ),
        ({"levels": ["rack", HOSTNAME_LABEL], "domains": [{"values": ["r1", "gpu-1"], "count": 2}]}, {"gpu-1": 2}),
    ],
)
def test_both_forms_of_an_assignment(assignment, placement):
    reading = Reading(observed=True)
    assert dict(placement_of(TOPOLOGY_ASSIGNMENT.read(assignment, (), reading))) == placement
    assert reading.problems == []


@pytest.mark.parametrize(
    "broken",
    [
        {"slices": [PACKED | {"domainCount": 3}]},
        {"slices": [PACKED | {"podCounts": {}}]},
        {"slices": [PACKED | {"valuesPerLevel": [{}, {}]}]},
        {"slices": [{}]},
        {"domains": [{"values": ["b1"], "count": 1}]},
        {"domains": [{"values": ["b1", "r1"]}]},
    ],
)
def test_an_assignment_with_a_gap_is_a_fault(broken):
    reading = Reading(observed=True)
    TOPOLOGY_ASSIGNMENT.read({"levels": ["block", "rack"], **broken}, ("topologyAssignment",), reading)
    assert [(one.path, "each of its domains" in one.cause) for one in reading.problems] == [
        (("topologyAssignment",), True)
    ]
