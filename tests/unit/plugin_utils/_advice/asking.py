"""Advice as the action gives it, less Ansible."""

from dataclasses import replace

from plugins.plugin_utils._action.advising import ADVICE_SPEC, question_of
from plugins.plugin_utils._advice.advice import advise
from plugins.plugin_utils._inputs.files.locating import Files
from plugins.plugin_utils._inputs.snapshots import load_snapshot
from tests.unit.plugin_utils._plan.teams import AT


def advice_for(cluster, layout, *goals, **options):
    defaults = {name: spec.get("default") for name, spec in ADVICE_SPEC.items()}
    given = defaults | {"layout": layout, "goals": list(goals), "scheduler": cluster.scheduler, "at": AT} | options
    question = question_of(given, *load_snapshot(cluster.snapshot(), Files()), Files())
    return advise(question._replace(request=replace(question.request, installation=question.request.intended)))


def admit(name):
    return {"admit": f"{name.partition('-')[0]}/{name}"}


def guarantee(team, gpus, flavor="h100", **others):
    return {"guarantee": {"team": team, "flavor": flavor, "resources": {"nvidia.com/gpu": gpus, **others}}}
