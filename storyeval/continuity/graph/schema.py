"""Atlas's 7 node types and 20 relations (Aluru et al., 2026)."""

from enum import StrEnum
from itertools import product


class NodeType(StrEnum):
    CHARACTER = "Character"
    EVENT = "Event"
    LOCATION = "Location"
    TIME_POINT = "TimePoint"
    OBJECT = "Object"
    VEHICLE = "Vehicle"
    CONCEPT = "Concept"


_CH, _E, _L, _T, _O, _V, _CO = NodeType

Endpoints = frozenset[tuple[NodeType, NodeType]]


def _from(sources: list[NodeType], *targets: NodeType) -> Endpoints:
    return frozenset(product(sources, targets))


RELATIONS: dict[str, Endpoints] = {
    "performs": _from([_CH, _O, _V, _CO], _E),
    "undergoes": _from([_CH, _O, _V], _E),
    "experiences": _from([_CH], _E),
    "kinship_with": _from([_CH], _CH),
    "affinity_with": _from([_CH], _CH),
    "hostility_with": _from([_CH], _CH),
    "affiliated_with": _from([_CH, _CO], _CO),
    "precedes": _from([_E], _E),
    "occurs_after": _from([_E], _E),
    "causes": _from([_E], _E),
    "contrasts_with": _from([_E], _E),
    "references": _from([_E], _E),
    "occurs_at": _from([_E], _L, _V),
    "occurs_on": _from([_E], _T),
    "located_at": _from([_CH, _O, _V, _CO], _L) | _from([_CH], _V),
    "present_on": _from([_CH, _O, _V, _CO], _T),
    "possesses": _from([_CH], _O, _V) | _from([_CO], _O),
    "uses": _from([_CH], _O, _V) | _from([_O], _O),
    "is_a": _from([_CH, _O, _V, _CO], _CO),
    "part_of": _from([_O], _O, _L, _V)
    | _from([_L], _L)
    | _from([_V], _V, _L)
    | _from([_CH, _CO], _CO),
}


def fitting_relation(relation: str, source: NodeType, target: NodeType) -> str | None:
    """`relation` if it may join these types; else the only relation that may; else None."""
    fitting = [name for name, endpoints in RELATIONS.items() if (source, target) in endpoints]
    if relation in fitting:
        return relation
    return fitting[0] if len(fitting) == 1 else None
