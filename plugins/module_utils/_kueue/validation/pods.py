"""The fields of a pod that scheduling depends on."""

from __future__ import annotations

from ..._k8s.selectors import EFFECTS
from .scalars import AMOUNTS, IGNORED, TEXT, TEXTS, WORDS, Amount, Choice, open_record
from .shapes import ListOf, MapOf, Record, Shape, record


def pod_spec_shape(submitted: bool) -> Record:
    """A cluster may hold whatever its server took. A job that is yet to be submitted must also make sense."""

    def one_of(*words: str) -> Shape:
        return Choice(words) if submitted else TEXT

    operator = one_of("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")
    requirements = ListOf(open_record("key", "operator", key=TEXT, operator=operator, values=WORDS))
    toleration = open_record(key=TEXT, operator=one_of("", "Equal", "Exists"), value=TEXT, effect=one_of("", *EFFECTS))
    if submitted:
        amounts = MapOf(TEXT, Amount(tiny=True))
        # It takes no other key, since a misspelt one would make the pod look free of charge.
        resources = record(requests=amounts, limits=amounts, claims=IGNORED)
        container = open_record(resources=resources, restartPolicy=TEXT)
        required, more = ["containers"], {"priorityClassName": TEXT}
    else:
        amounts, resources = AMOUNTS, open_record(requests=AMOUNTS, limits=AMOUNTS)
        container = open_record(resources=resources, restartPolicy=TEXT, name=TEXT, image=TEXT, args=WORDS)
        required, more = [], {}
    term = open_record(matchExpressions=requirements, matchFields=requirements)
    node_terms = open_record(nodeSelectorTerms=ListOf(term))
    return open_record(
        *required,
        affinity=open_record(nodeAffinity=open_record(requiredDuringSchedulingIgnoredDuringExecution=node_terms)),
        initContainers=ListOf(container),
        containers=ListOf(container),
        resources=resources,
        overhead=amounts,
        runtimeClassName=TEXT,
        nodeSelector=TEXTS,
        tolerations=ListOf(toleration),
        resourceClaims=ListOf(open_record(name=TEXT, resourceClaimName=TEXT, resourceClaimTemplateName=TEXT)),
        **more,
    )
