"""Retrieval memory: the earlier texts that bear most on the present."""

from collections.abc import Sequence

from storyeval.text.words import words


def recall(memories: Sequence[str], cue: str, most: int) -> list[str]:
    """The `most` nearest to the cue by TF-IDF, in their own order. Ties go to the more recent."""
    if most == 0 or len(memories) <= most:
        return list(memories) if most else []
    from sklearn.feature_extraction.text import TfidfVectorizer

    # scikit-learn refuses texts that have no word among them.
    vectorizer = TfidfVectorizer(analyzer=lambda text: words(text) or [""])
    vectors = vectorizer.fit_transform([cue, *memories])
    nearness = (vectors[1:] @ vectors[0].T).toarray().ravel()
    # Rounded, so that the last bits of a sum cannot change a prompt between machines.
    ranked = sorted(range(len(memories)), key=lambda at: (round(nearness[at], 9), at))
    return [memories[at] for at in sorted(ranked[-most:])]
