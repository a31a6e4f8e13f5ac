"""The scheduler says why a workload waits in figures and names, and leaves the words to _explain."""

import ast
from pathlib import Path

from plugins.plugin_utils._scheduler import simulation as simulation_module
from plugins.plugin_utils._scheduler.reasons.values import BehindHead, Excess, NoFlavor, Protection
from tests.unit.plugin_utils._scheduler.builders import job, play, running, simulate, team

GPU = ("default", "gpu")


def test_a_shortage_has_its_figures_and_what_protects_each_blocker():
    objects = [*team("a", 2), *team("b", 1)]
    simulation = simulate(objects, [running("own", "a", 1), running("guest", "b", 2)])
    play(simulation, job("w", "a", 10, gpu=2))
    (shortage,) = simulation.reason_of("w").shortages
    assert (shortage.key, shortage.requested, shortage.available, shortage.usage, shortage.nominal) == (GPU, 2, 0, 1, 2)
    assert [(*one.keys, one.protection) for one in shortage.blockers] == [
        ("own", Protection.NEVER_WITHIN_QUEUE),
        ("guest", Protection.NEVER_RECLAIMED),
    ]


def test_a_workload_behind_a_head_has_the_heads_reason():
    objects = [*team("a", 4, queueingStrategy="StrictFIFO"), *team("b", {"nominalQuota": 9, "lendingLimit": 1})]
    simulation = simulate(objects)
    play(simulation, job("giant", "a", gpu=6), job("w", "a", gpu=1))
    excess = Excess(GPU, 6, 5, at_borrowing_limit=False, limited_lenders=("b",), unlisted_flavor=None)
    assert simulation.reason_of("w") == BehindHead("giant", NoFlavor(None, (excess,), ()))


def test_equal_workloads_share_one_reason():
    simulation = simulate(team("a", 1), [running("busy", "a", 1)])
    play(simulation, job("x", "a", gpu=1), job("y", "a", gpu=1))
    assert simulation.reason_of("x") is simulation.reason_of("y")


def test_the_scheduler_holds_no_sentence():
    texts = []
    for path in Path(simulation_module.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        texts += [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    assert "InClusterQueue" in texts
    assert [text for text in texts if isinstance(text, str) and " " in text] == []
