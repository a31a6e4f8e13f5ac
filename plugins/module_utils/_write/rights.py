"""Asking for every right that a run needs before its first write, so that it does not stop half way."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .._api.client import Client
from .._api.discovery import Resource
from .._api.parallel import in_parallel
from .._k8s.errors import AlreadyExists, Forbidden, NotFound
from .._k8s.kinds import Obj, ref_of
from .._k8s.wording import listing

_REVIEWS = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
_RBAC_GROUP = "rbac.authorization.k8s.io"
_SAMPLE = 5
# Stands in for a namespace that is yet to be made: in both, only cluster-wide rights apply.
_PLAIN_NAMESPACE = "kube-public"


class Right(NamedTuple):
    verb: str
    group: str
    plural: str
    name: str = ""  # of the role, for `bind`

    def __str__(self) -> str:
        return " ".join(filter(None, (self.verb, f"{self.plural}.{self.group}".rstrip("."), self.name)))


class Place(NamedTuple):
    namespace: str = ""
    name: str = ""

    def __str__(self) -> str:
        return "/".join(filter(None, self))


class Rights:
    """Collects needs. An administrator costs one request, and cluster-wide roles cost one for each right."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._needed: dict[Right, set[Place]] = defaultdict(set)
        self._bindings: dict[tuple[Right, Place], tuple[Obj, bool]] = {}

    def need(self, verbs: Iterable[str], resource: Resource, namespace: str = "", name: str = "") -> None:
        for verb in verbs:
            # The API server judges a create without the name, and a Namespace as being inside itself.
            named = "" if verb == "create" else name
            place = Place(named if resource.kind == "Namespace" else namespace, named)
            self._needed[Right(verb, resource.group, resource.plural)].add(place)

    def need_to_grant(self, binding: Obj, exists: bool) -> None:
        role = binding["roleRef"]
        right = Right("bind", _RBAC_GROUP, f"{role['kind'].lower()}s", role["name"])
        place = Place(ref_of(binding).namespace)
        self._needed[right].add(place)
        self._bindings[right, place] = (binding, exists)

    def require(self) -> None:
        """Raises Forbidden, naming all that are missing."""
        if not self._needed or self._review(Right("*", "*", "*"), Place()):
            return
        missing = sorted(filter(None, in_parallel(self._shortfall, self._needed)))
        if missing:
            raise Forbidden(
                f"The account lacks these rights: {'; '.join(missing)}",
                "Grant them, or use another account.",
                missing_rights=missing,
            )

    def _shortfall(self, right: Right) -> str:
        places = sorted(self._needed[right])
        if self._review(right, Place()):
            return ""
        if Place() in places:
            return str(right)
        # A right may have been granted place by place. If a sample spread over all shows none, it was not.
        sample = places[:: -(-len(places) // _SAMPLE)]
        refused = [place for place in sample if not self._allows(right, place)]
        if refused == sample:
            return str(right)
        rest = sorted(set(places) - set(sample))
        answers = in_parallel(lambda place: self._allows(right, place), rest)
        refused += [place for place, allowed in zip(rest, answers, strict=True) if not allowed]
        return f"{right} ({listing(sorted(refused), 10)})" if refused else ""

    def _allows(self, right: Right, place: Place) -> bool:
        return self._review(right, place) or (right.verb == "bind" and self._holds_role(*self._bindings[right, place]))

    def _review(self, right: Right, place: Place) -> bool:
        attributes = {
            "verb": right.verb,
            "group": right.group,
            "resource": right.plural,
            "namespace": place.namespace,
            "name": right.name or place.name,
        }
        review = {"spec": {"resourceAttributes": attributes}}
        return bool(self._client.transport.request("POST", _REVIEWS, "check rights", review)["status"]["allowed"])

    def _holds_role(self, binding: Obj, exists: bool) -> bool:
        """Whoever has all of a role's rights may bind it too. Only a dry run tells."""
        elsewhere = {**binding, "metadata": {**binding["metadata"], "namespace": _PLAIN_NAMESPACE}}
        for attempt in (binding, elsewhere):
            try:
                (self._client.replace if exists else self._client.create)(attempt, dry_run=True)
            except AlreadyExists:
                pass
            except NotFound:  # the namespace, or the role
                continue
            except Forbidden:
                return False
            return True
        return False
