"""How far BERTScore moves when it reads HANNA's stories as typed, and not evened out."""

import random

from scipy.stats import spearmanr
from support import local_data

import storyeval
from storyeval.text.typography import normalise_typography

SAMPLE = 20


def main():
    hanna = storyeval.load(local_data("hanna/hanna_llm_stories.csv"))
    changed = [
        s
        for s in hanna
        if (normalise_typography(s.text), normalise_typography(s.reference))
        != (s.text, s.reference)
    ]
    print(f"Evening out changes {len(changed)} of {len(hanna)} stories or their references.")
    sample = random.Random(0).sample(changed, SAMPLE)
    default, verbatim = (
        storyeval.score(sample, metrics=["bertscore"], bertscore_verbatim=each).to_frame().bertscore
        for each in (False, True)
    )
    gaps, rho = (default - verbatim).abs(), spearmanr(default, verbatim).statistic
    print(
        f"On {SAMPLE} of those the scores differ by {gaps.mean():.4f} on average and "
        f"{gaps.max():.4f} at most (Spearman {rho:.3f}). Their standard deviation is "
        f"{default.std():.4f}."
    )


if __name__ == "__main__":
    main()
