"""Entering a model's ledger of one part into the story world."""

from dataclasses import dataclass

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.facts import NARRATOR, STANCES, UNKNOWN_SPEAKER, Fact, Stance
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.graph.story_graph import StoryGraph
from storyeval.continuity.llm.claims import QuoteLocator
from storyeval.continuity.llm.outcome import Quoting
from storyeval.continuity.llm.parts import StoryPart
from storyeval.continuity.llm.replies import EntityEntry, FactEntry, Ledger
from storyeval.text.locate import locate, locate_all

_TYPES = {kind.lower(): kind for kind in NodeType}


@dataclass(frozen=True, slots=True)
class Entered:
    entities: set[str]
    """The ids of the entities that the part is about."""
    facts: Quoting


def enter(ledger: Ledger, part: StoryPart, world: StoryGraph, locator: QuoteLocator) -> Entered:
    """Add what has a real quote."""
    cast = _Cast(world, part)
    for listed in filter(None, ledger.entities):
        cast.add(listed)
    passages = [locator.passage(e.quote, part.shown) if e else None for e in ledger.facts]
    for entry, evidence in zip(ledger.facts, passages, strict=True):
        if entry and evidence:
            entity = cast.named(entry.entity) or cast.add(EntityEntry(name=entry.entity, type=""))
            stance = Stance(**{name: name in (entry.stance or "").lower() for name in STANCES})
            attribute, speaker = entry.attribute.lower(), cast.speaker(entry)
            world.add(Fact(entity.id, attribute, entry.value, evidence, speaker, stance))
    for edge in filter(None, ledger.relations):
        source, target = cast.named(edge.source), cast.named(edge.target)
        evidence = locator.passage(edge.quote, part.shown)
        if source and target and evidence:
            world.relate(source, edge.relation, target, evidence)
    return Entered({entity.id for entity in cast.members}, Quoting.of(passages))


class _Cast:
    """The entities of one part, joined to those of earlier parts by name."""

    def __init__(self, world: StoryGraph, part: StoryPart) -> None:
        self.members: list[Entity] = []
        self._world = world
        self._part = part
        self._prose = world.story.prose
        self._by_name: dict[str, Entity] = {}

    def named(self, name: str) -> Entity | None:
        return self._by_name.get(name.casefold()) or self._world.entities.find(name)

    def speaker(self, entry: FactEntry) -> str:
        if not entry.by or entry.by.lower() == NARRATOR:
            return NARRATOR
        speaker = self.named(entry.by)
        return speaker.id if speaker else UNKNOWN_SPEAKER

    def add(self, entry: EntityEntry) -> Entity:
        registry = self._world.entities
        kind = _TYPES.get(entry.type.lower().replace("_", ""), NodeType.CONCEPT)
        aliases = [
            alias
            for alias in entry.aliases or ()
            if not alias.islower() and locate(self._prose, alias, self._part.shown)
        ]
        entity = self._known(entry, kind, aliases) or registry.add(kind, entry.name)
        registry.add_aliases(entity, [entry.name, *aliases])
        entity.is_narrator |= bool(entry.narrator)
        self.members.append(entity)
        self._by_name[entry.name.casefold()] = entity
        spans = (
            span
            for name in (entry.name, *aliases)
            for span in locate_all(self._prose, name, self._part.shown)
            if span.start >= self._part.span.start
        )
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if not entity.mentions or entity.mentions[-1].end <= span.start:
                entity.mentions.append(span)
        return entity

    def _known(self, entry: EntityEntry, kind: NodeType, aliases: list[str]) -> Entity | None:
        """A shared alias is not enough: a husband and a wife may both go by their surname."""
        registry = self._world.entities
        matches = [registry.find(entry.name, kind)]
        for alias in aliases:
            found = registry.find(alias, kind)
            matches.append(found if found and found.name.casefold() == alias.casefold() else None)
        matches += (e for e in registry if (e.type, e.name) == (kind, entry.name))
        # What one ledger lists twice under different names is two things.
        taken = [e for e in self.members if e is not self._by_name.get(entry.name.casefold())]
        return next((each for each in matches if each and each not in taken), None)
