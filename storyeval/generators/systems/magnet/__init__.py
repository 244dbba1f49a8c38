"""MAGNET (Pocket FM Research): characters act, a critic checks, and a narrator tells."""

from storyeval.generators.system import System, Workload
from storyeval.generators.systems.magnet.narrator import WORDS_PER_STEP, write
from storyeval.generators.systems.magnet.state import MagnetOptions


def _estimate(words: int, options: MagnetOptions) -> Workload:
    steps = options.steps or max(1, words // WORDS_PER_STEP)
    calls = 2 + steps * (1 + options.characters * (6 if options.preferences else 3))
    return Workload(calls, 750 * calls, 500 + 100 * calls)


SYSTEMS = (
    System(
        "magnet",
        "characters propose actions, a critic checks them, and a narrator tells those it picks",
        write,
        ("designer", "character.*", "critic", "narrator", "judge"),
        MagnetOptions,
        ("magnet",),
        _estimate,
        version=2,
    ),
)
