"""How often `rank`'s 95% intervals hold the truth, resampling prompts and single labels."""

import sys

import numpy as np
import simulated_labels as simulated

from storyeval.ranking.api import rank

STRENGTH = np.linspace(-1, 1, 8)
TABLES = {
    "votes": (simulated.votes, STRENGTH, simulated.true_strengths(STRENGTH)),
    "ratings": (lambda *given: simulated.ratings(*given, kept=0.7), 3 + STRENGTH, 3 + STRENGTH),
    "rankings": (simulated.rankings, STRENGTH, STRENGTH),
}


def main(trials):
    print(f"8 systems, {trials} trials a row")
    print("labels    prompts  resampling  covered  rank covered  width")
    for kind, (make, strength, truth) in TABLES.items():
        for prompts, unit in ((10, "prompts"), (30, "prompts"), (100, "prompts"), (30, "items")):
            tables = (
                make(np.random.default_rng(seed), strength, prompts) for seed in range(trials)
            )
            boards = [rank(table, resample=unit, controls=False).boards[0] for table in tables]
            covered, ranks, width = simulated.coverage(boards, truth)
            print(f"{kind:9} {prompts:7}  {unit:10}  {covered:7.1%}  {ranks:12.1%}  {width:5.2f}")
    crowded = np.linspace(2.8, 3.2, 20)
    tables = (simulated.ratings(np.random.default_rng(seed), crowded, 30) for seed in range(trials))
    boards = [rank(table, controls=False).boards[0] for table in tables]
    best = simulated.names(len(crowded))[-1]
    first = np.mean(
        [s.rank_low == 1 for board in boards for s in board.systems if s.system == best]
    )
    print(
        f"20 close systems, 30 prompts: {simulated.coverage(boards, crowded)[1]:.1%} of rank "
        f"ranges hold the true rank; the best system's holds it in {first:.1%} of trials"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
