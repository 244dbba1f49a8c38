"""Coverage of `rank --human` when the judge flatters one system and people label a fifth."""

import sys

import numpy as np
import simulated_labels as simulated

from storyeval.ranking.api import rank

STRENGTH = np.linspace(-1, 1, 8)
TABLES = {
    "ratings": (simulated.judged_ratings, 3 + STRENGTH, 3 + STRENGTH),
    "votes": (simulated.judged_votes, STRENGTH, simulated.true_strengths(STRENGTH)),
}


def main(trials):
    print(f"8 systems, {trials} trials a row")
    print("labels   prompts  board         covered  width")
    for kind, (make, strength, truth) in TABLES.items():
        for prompts in (30, 100):
            boards = {"judge alone": [], "people alone": [], "corrected": []}
            for seed in range(trials):
                judge, people = make(np.random.default_rng(seed), strength, prompts, 0.2)
                raw, *_, corrected = rank(judge, human=people, controls=False).boards
                boards["judge alone"].append(raw)
                boards["people alone"].append(rank(people, controls=False).boards[0])
                boards["corrected"].append(corrected)
            for name, each in boards.items():
                covered, _, width = simulated.coverage(each, truth)
                print(f"{kind:8} {prompts:7}  {name:12}  {covered:7.1%}  {width:5.2f}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
