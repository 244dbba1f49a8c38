"""Retrieval memory for MAGNET and IBSEN."""

from collections.abc import Sequence

from storyeval.text.words import words


def recall(memories: Sequence[str], query: str, count: int) -> list[str]:
    """The `count` memories nearest to the query by TF-IDF, in order. Ties go to the latest."""
    if count == 0 or len(memories) <= count:
        return list(memories) if count else []
    from sklearn.feature_extraction.text import TfidfVectorizer

    # scikit-learn refuses texts that have no word among them.
    vectorizer = TfidfVectorizer(analyzer=lambda text: words(text) or [""])
    vectors = vectorizer.fit_transform([query, *memories])
    similarity = (vectors[1:] @ vectors[0].T).toarray().ravel()
    # Rounded, so that the last bits of a sum cannot change a prompt between machines.
    ranked = sorted(range(len(memories)), key=lambda at: (round(similarity[at], 9), at))
    return [memories[at] for at in sorted(ranked[-count:])]
