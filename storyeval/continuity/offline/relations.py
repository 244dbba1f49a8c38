"""Fill the world's graph: each scene's main events, who and what is in them, where and when."""

from itertools import groupby, pairwise

from storyeval.continuity.graph.entities import Entity
from storyeval.continuity.graph.schema import NodeType
from storyeval.continuity.offline import lexicon
from storyeval.continuity.offline.identity import thing_entity
from storyeval.continuity.offline.reader.grammar import modifiers, objects_of, subject_of
from storyeval.continuity.offline.reader.things import is_followed
from storyeval.continuity.offline.reading import Reading
from storyeval.text.syntax import Token

_EVENTS_A_SCENE = 15
_AT = ("in", "at", "on", "into", "inside", "aboard", "to", "near", "through")
_FEELINGS = {"verbs.loving": "affinity_with", "verbs.hating": "hostility_with"}
_CLAUSE_LINKS = {
    "because": "causes",
    "after": "precedes",
    "before": "occurs_after",
    "although": "contrasts_with",
}


def fill_graph(reading: Reading) -> None:
    graph = _Graph(reading)
    graph.add_names()
    graph.add_possessions()
    verbs = [token for token in reading.tokens if graph.is_event(token)]
    for _, group in groupby(verbs, key=reading.scene):
        fullest = sorted(group, key=graph.known_parts, reverse=True)[:_EVENTS_A_SCENE]
        graph.add_events(sorted(fullest, key=lambda verb: verb.index))


class _Graph:
    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.entities = reading.world.entities
        self.nodes: dict[Token, Entity] = {}
        for person in reading.people:
            self.nodes |= dict.fromkeys(person.mentions, reading.entity_of(person))
        self.things = {
            thing.token: thing
            for noun, things in reading.things.items()
            if is_followed(noun)
            for thing in things
        }

    def relate(
        self, source: Entity | None, relation: str, target: Entity | None, at: Token
    ) -> None:
        if source and target:
            self.reading.world.relate(source, relation, target, self.reading.passage(at))

    def node(self, token: Token | None) -> Entity | None:
        if token is None or token in self.nodes:
            return self.nodes.get(token) if token else None
        if token in self.things:
            return thing_entity(self.reading, self.things[token])
        if token.lemma in lexicon.words("time.weekdays", "time.day.parts", "time.seasons"):
            return self._common(NodeType.TIME_POINT, token)
        if token.tag == "NN" and token.lemma in lexicon.words("places.kinds.Location"):
            return self._common(NodeType.LOCATION, token)
        return None

    def _common(self, kind: NodeType, token: Token) -> Entity:
        entity = self.entities.ensure(kind, token.text if token.tag == "NNP" else token.lemma)
        entity.mentions.append(self.reading.span_of(token))
        self.nodes[token] = entity
        return entity

    def add_names(self) -> None:
        referents = self.reading.referents
        for name in referents.names:
            kind = referents.name_types[name.words]
            if kind is not NodeType.CHARACTER:
                entity = self.nodes[name.head] = self.entities.ensure(kind, name.text)
                entity.mentions.append(self.reading.span_of(name.head))
        for name in referents.names:
            self._add_appositions(name.head)

    def _add_appositions(self, head: Token) -> None:
        """ "Ann, a clerk at the Admiralty", "the Strand in London"."""
        entity = self.nodes.get(head)
        for noun in (
            child for child in head.children if child.dep == "appos" and child.tag == "NN"
        ):
            if noun.lemma in lexicon.related("people.trades"):
                self.relate(entity, "is_a", self._common(NodeType.CONCEPT, noun), noun)
            for body in objects_of(noun, "of", "at", "for"):
                if body in self.nodes and self.nodes[body].type is NodeType.CONCEPT:
                    self.relate(entity, "affiliated_with", self.nodes[body], body)
        for whole in objects_of(head, "in"):
            if entity and entity.type is NodeType.LOCATION:
                self.relate(entity, "part_of", self.nodes.get(whole), whole)

    def add_possessions(self) -> None:
        for token, thing in self.things.items():
            if thing.owner and (thing.owner.names or thing.owner.is_narrator):
                self.relate(
                    self.reading.entity_of(thing.owner), "possesses", self.node(token), token
                )

    def is_event(self, verb: Token) -> bool:
        if (
            verb.tag not in ("VBD", "VBZ", "VBP", "VBN")
            or verb.quoted
            or verb.dep not in ("ROOT", "conj", "advcl")
        ):
            return False
        if verb.lemma in ("be", "have", "do", "seem") or verb.lemma in lexicon.words(
            "verbs.speech"
        ):
            return False
        return subject_of(verb) in self.nodes and self.reading.stance(verb).is_real

    def known_parts(self, verb: Token) -> int:
        parts = (verb.child("dobj"), *objects_of(verb))
        return sum(
            part is not None and (part.is_noun + (part in self.nodes or part in self.things))
            for part in parts
        )

    def add_events(self, verbs: list[Token]) -> None:
        events = {verb: self._event(verb) for verb in verbs}
        for one, other in pairwise(verbs):
            if one.sentence is not other.sentence and not any(
                each.child("aux") for each in (one, other)
            ):
                self.relate(events[one], "precedes", events[other], other)
        for verb, event in events.items():
            mark = verb.child("mark")
            if mark and mark.lower in _CLAUSE_LINKS:
                self.relate(event, _CLAUSE_LINKS[mark.lower], events.get(verb.head), verb)

    def _event(self, verb: Token) -> Entity:
        subject, target = subject_of(verb), verb.child("dobj")
        doer, patient = self.node(subject), self.node(target)
        words = [
            doer.name if doer else "",
            *(w.lower for w in verb.children if w.dep == "auxpass"),
            verb.lower,
        ]
        words += [w.lower for w in verb.children if w.dep == "prt"]
        if target:
            words += [patient.name] if patient else [w.text for w in (*modifiers(target), target)]
        event = self.entities.add(
            NodeType.EVENT, " ".join(words), key=f"{' '.join(words)} {self.reading.scene(verb)}"
        )
        event.mentions.append(self.reading.passage(verb).span)
        role = (
            "undergoes"
            if verb.child("auxpass")
            else "experiences"
            if verb.lemma in lexicon.words("verbs.perceiving")
            else "performs"
        )
        self.relate(doer, role, event, verb)
        if patient:
            self._add_patient(verb, event, doer, patient)
        for part in (*objects_of(verb, *_AT), *(c for c in verb.children if c.dep == "npadvmod")):
            self._add_setting(verb, event, doer, self.node(part))
        return event

    def _add_patient(
        self, verb: Token, event: Entity, doer: Entity | None, patient: Entity
    ) -> None:
        if patient.type in (NodeType.CHARACTER, NodeType.OBJECT, NodeType.VEHICLE):
            self.relate(patient, "undergoes", event, verb)
        elif verb.lemma in lexicon.words("verbs.moving"):
            self._add_setting(verb, event, doer, patient)
        is_thing = patient.type in (NodeType.OBJECT, NodeType.VEHICLE)
        if is_thing and verb.lemma in lexicon.words("verbs.using"):
            self.relate(doer, "uses", patient, verb)
        for entry, relation in _FEELINGS.items():
            if patient.type is NodeType.CHARACTER and verb.lemma in lexicon.words(entry):
                self.relate(doer, relation, patient, verb)

    def _add_setting(
        self, verb: Token, event: Entity, doer: Entity | None, setting: Entity | None
    ) -> None:
        if setting and setting.type in (NodeType.LOCATION, NodeType.VEHICLE):
            self.relate(event, "occurs_at", setting, verb)
            self.relate(doer, "located_at", setting, verb)
        elif setting and setting.type is NodeType.TIME_POINT:
            self.relate(event, "occurs_on", setting, verb)
            self.relate(doer, "present_on", setting, verb)
