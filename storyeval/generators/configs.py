"""The systems that a user asked for, each with its options and the models of its roles."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from storyeval.core import InputError, Signature, choose, listed
from storyeval.core.signature import digest
from storyeval.formats.toml_files import validated
from storyeval.generators import revise as revising
from storyeval.generators.registry import systems
from storyeval.generators.system import Options, System
from storyeval.generators.templates import prompt_file
from storyeval.llm import Model, ModelLike, Session

_VERSION = 1


@dataclass(frozen=True, slots=True)
class SystemConfig:
    name: str
    """As the user wrote it, options and all, so that ablations stand side by side."""
    system: System
    options: Options

    @property
    def roles(self) -> tuple[str, ...]:
        return (*self.system.roles, *[revising.ROLE] * self.options.revise)

    def role_meant_by(self, given: str) -> str | None:
        """`critic` is for any system that has one, and `magnet/critic` for that system alone."""
        owner, _, role = given.rpartition("/")
        if owner not in ("", self.name, self.system.name):
            return None
        known = (name for each in self.roles for name in (each, each.partition(".")[0]))
        return role if role and any(fnmatchcase(role, name) for name in known) else None

    def models(
        self, session: Session, model: ModelLike, roles: Mapping[str, ModelLike]
    ) -> dict[str, Model]:
        """By role, with "" for the main one. The most particular way to name a role wins."""
        ordered = sorted(roles, key=lambda given: len(given.rpartition("/")[0]))
        own = {role: roles[given] for given in ordered if (role := self.role_meant_by(given))}
        return {role: session.model(each) for role, each in {"": model, **own}.items()}

    def signature(self, models: Mapping[str, Model], words: int, seed: int) -> Signature:
        files = ["common", *self.system.prompts, *["revise"] * self.options.revise]
        settings = {
            "model": models[""].name,
            "roles": ",".join(f"{r}={m.name}" for r, m in sorted(models.items()) if r) or None,
            "words": words,
            "seed": seed,
            "prompts": digest([prompt_file(name) for name in files], 8),
        }
        changed = self.options.model_dump(exclude_defaults=True)
        return Signature.of(self.system.name, _VERSION, **(changed | settings))


def choose_systems(
    names: str | Iterable[str], roles: Iterable[str] = (), *, revise: bool = False
) -> list[SystemConfig]:
    """From names such as `magnet` or `storywriter:weave=off:events=4`."""
    names = names.split(",") if isinstance(names, str) else names
    given = dict.fromkeys(name.strip() for name in names if name.strip())
    if not given:
        raise InputError(f"Name at least one system: {', '.join(systems())}.")
    entrants = [_entrant(name, revise) for name in given]
    for role in roles:
        if not any(entrant.role_meant_by(role) for entrant in entrants):
            known = dict.fromkeys(name for entrant in entrants for name in entrant.roles)
            raise InputError(
                f"--role {role}: none of these systems has that role. Use {listed(known, 40)}."
            )
    return entrants


def _entrant(name: str, revise: bool) -> SystemConfig:
    base, *settings = name.split(":")
    system = choose(base, systems(), "system")
    table: dict[str, object] = {"revise": revise}
    for setting in settings:
        key, equals, value = setting.partition("=")
        table[key] = value if equals else True
    return SystemConfig(name, system, validated(system.options, table, name))
