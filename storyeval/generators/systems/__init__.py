"""The built-in generators. Each module declares one paper's systems in `SYSTEMS`."""

from storyeval.generators.systems import agents_room, baselines, collab, ibsen, magnet, storywriter

BUILT_IN = {
    system.name: system
    for module in (baselines, agents_room, storywriter, magnet, ibsen, collab)
    for system in module.SYSTEMS
}
