"""The metrics' speed beside their peers', in one process."""

import re

from rouge_score.rouge_scorer import RougeScorer
from support import cpu_seconds, data_folder

import storyeval
from storyeval.metrics.bertscore import SMALL_MODEL

ROUGES = ["rouge1", "rouge2", "rougeL"]
AGENTS_ROOM = [
    *("words", "paragraphs", "article_starts", "pronoun_starts", "unique_words"),
    *("intra_repetition", "inter_repetition", "prompt_overlap"),
]


def pairs_of(corpus, words, count):
    texts = [" ".join(story.text.split()[:words]) for story in corpus]
    return [{"text": texts[i], "reference": texts[-i - 1]} for i in range(count)]


def rouge(corpus):
    pairs, scorer = pairs_of(corpus, 2000, 80), RougeScorer(ROUGES)
    ours = cpu_seconds(lambda: storyeval.score(pairs, metrics=ROUGES)) / len(pairs)
    theirs = cpu_seconds(lambda: [scorer.score(*pair.values()) for pair in pairs[:8]]) / 8
    print(f"ROUGE-1/2/L on 2,000-word pairs: {theirs / ours:.0f}× rouge-score's speed")


def agents_room(corpus):
    ours = cpu_seconds(lambda: storyeval.score(corpus, metrics=AGENTS_ROOM))
    floor = cpu_seconds(lambda: [len(re.findall(r"\w+", story.text)) for story in corpus])
    print(f"Agents' Room metrics on longform: {ours / floor:.1f}× the time of one re.findall")


def bertscore(corpus):
    from bert_score import BERTScorer

    # Short enough for one window, so that both read the same tokens.
    pairs = pairs_of(corpus, 250, 32)
    peer = BERTScorer(model_type=SMALL_MODEL, num_layers=6)
    options = {"metrics": ["bertscore"], "bertscore_model": SMALL_MODEL}
    storyeval.score(pairs[:1], **options)
    ours = cpu_seconds(lambda: storyeval.score(pairs, **options))
    theirs = cpu_seconds(lambda: peer.score(*([pair[key] for pair in pairs] for key in pairs[0])))
    print(f"BERTScore with MiniLM: {theirs / ours:.1f}× bert-score's speed")


if __name__ == "__main__":
    stories = storyeval.load(data_folder() / "longform" / "stories.jsonl")
    storyeval.score(stories[:1])
    for measure in (rouge, agents_room, bertscore):
        measure(stories)
