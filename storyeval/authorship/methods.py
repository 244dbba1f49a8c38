"""The classifiers that tell authors apart.

Three views of a text's style, each blind to its names.
"""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, HashingVectorizer, TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from storyeval.core import Progress, choose, silent
from storyeval.stats.arrays import Floats, Ints

_MARK = r"\n+|[^\w\s]| {2,}|[^\S \n]"
_TOKEN = re.compile(rf"\w+(?:['’]\w+)*|{_MARK}")
_RUN_OR_MARK = re.compile(rf"\w[\w ]*|{_MARK}")
_APOSTROPHE = re.compile("['’]")
_ENDINGS = ("ing", "ed", "ly", "s")


def skeleton(text: str) -> list[str]:
    """Runs of one to three tokens, with each content word cut down to its case and ending."""
    return _grams([_shape(token) for token in _TOKEN.findall(text)], 3)


def vocabulary(text: str) -> list[str]:
    """Words and pairs of words, with one token for all that look like names."""
    tokens = _TOKEN.findall(text)
    return _grams(["X" if t[0].isupper() and not _is_common(t) else t.lower() for t in tokens], 2)


def rhythm(text: str) -> list[str]:
    """Patterns of punctuation, and the lengths of sentences and paragraphs in turn."""
    marks = ["w" if each[0].isalnum() else each for each in _RUN_OR_MARK.findall(text)]
    return _grams(marks, 5) + _grams(list(_lengths(_TOKEN.findall(text))), 2)


def plain_words(text: str) -> list[str]:
    return _grams(_TOKEN.findall(text.lower()), 2)


def _grams(tokens: Sequence[str], longest: int) -> list[str]:
    runs = (zip(*(tokens[i:] for i in range(n)), strict=False) for n in range(1, longest + 1))
    return [" ".join(gram) for run in runs for gram in run]


def _is_common(word: str) -> bool:
    return _APOSTROPHE.split(word.lower())[0] in ENGLISH_STOP_WORDS


def _shape(token: str) -> str:
    if not token[0].isalnum() or _is_common(token):
        return token
    ending = next((each for each in _ENDINGS if token.endswith(each)), "")
    return ("X" if token[0].isupper() else "x") + ending


def _lengths(tokens: Sequence[str]) -> Iterator[str]:
    sentence = paragraph = 0
    for token in tokens:
        if token[0].isalnum():
            sentence, paragraph = sentence + 1, paragraph + 1
        elif token in (".", "!", "?") and sentence:
            yield f"s{int(2 * math.log2(sentence))}"
            sentence = 0
        elif token[0] == "\n" and paragraph:
            yield f"p{int(2 * math.log2(paragraph))}"
            paragraph = 0


DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

Matrix = Any
"""A row for each text, dense or sparse."""
Scorer = Callable[[Matrix], Floats]
"""Gives each row a score for each author; the highest is the likeliest."""

_BUCKETS = 2**20
_MIN_PROMPTS = 3
_TEXTS_AT_ONCE, _ROWS_AT_ONCE = 200, 8


class Classifier(ABC):
    name: str

    def vectors(self, texts: Sequence[str], progress: Progress = silent, of: str = "") -> Matrix:
        """Nothing is learnt here, so one matrix serves every split without leaking."""
        blocks = []
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            blocks.append(self._vectors(texts[start : start + _TEXTS_AT_ONCE]))
            done = min(start + _TEXTS_AT_ONCE, len(texts))
            progress(f"{self.name}: {of}", done, len(texts))
        return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)

    def fit(self, rows: Matrix, authors: Ints, prompts: Ints, known: int) -> Scorer:
        """Of the `known` authors, one who is absent from `authors` always scores lowest."""
        seen = np.unique(authors)
        decide = self._fit(rows, authors, prompts) if len(seen) > 1 else None

        def score(rows: Matrix) -> Floats:
            count = rows.shape[0]
            given = decide(rows) if decide and count else np.zeros((count, len(seen)))
            given = np.column_stack([-given, given]) if given.ndim == 1 else given
            scores = np.repeat(given.min(axis=1, keepdims=True) - 1.0, known, axis=1)
            scores[:, seen] = given
            return np.asarray(scores, dtype=float)

        return score

    @abstractmethod
    def _vectors(self, texts: Sequence[str]) -> Matrix: ...

    @abstractmethod
    def _fit(self, rows: Matrix, authors: Ints, prompts: Ints) -> Scorer: ...


class StyleSvm(Classifier):
    name = "svm"
    _VIEWS = (skeleton, vocabulary, rhythm)

    def _vectors(self, texts: Sequence[str]) -> Matrix:
        return sparse.hstack([_counts(texts, view) for view in self._VIEWS], "csr")

    def _fit(self, rows: Matrix, authors: Ints, prompts: Ints) -> Scorer:
        weigh = _tf_idf(rows, prompts)
        model = LinearSVC(C=0.5, class_weight="balanced", dual=True, tol=1e-2, random_state=0)
        model.fit(weigh(rows), authors)
        return lambda rows: model.decision_function(weigh(rows))


class NaiveBayes(Classifier):
    name = "naive-bayes"

    def _vectors(self, texts: Sequence[str]) -> Matrix:
        return _counts(texts, plain_words)

    def _fit(self, rows: Matrix, authors: Ints, prompts: Ints) -> Scorer:
        weigh = _tf_idf(rows, prompts)
        model = MultinomialNB(alpha=0.03, fit_prior=False).fit(weigh(rows), authors)
        return lambda rows: model.predict_log_proba(weigh(rows))


@dataclass
class FrozenEncoder(Classifier):
    """Logistic regression on the mean of a pretrained encoder's token vectors."""

    encoder: str = DEFAULT_ENCODER
    name = "encoder"

    def _vectors(self, texts: Sequence[str]) -> Matrix:
        import torch

        from storyeval.text.encoder import is_half_quicker, load_encoder

        encoder = load_encoder(self.encoder, half=is_half_quicker())
        # A text longer than the encoder's window overflows into further rows.
        rows = encoder.tokenizer(
            list(texts), truncation=True, max_length=encoder.window, return_overflowing_tokens=True
        )
        owners = np.array(rows["overflow_to_sample_mapping"])
        lengths = np.array([len(ids) for ids in rows["input_ids"]])
        sums = np.zeros((len(texts), encoder.model.config.hidden_size))
        # Rows of like length share a batch, so that little of it is padding.
        for batch in np.array_split(np.argsort(lengths), -(-len(lengths) // _ROWS_AT_ONCE)):
            ids = {"input_ids": [rows["input_ids"][row] for row in batch]}
            padded = encoder.tokenizer.pad(ids, return_tensors="pt").to(encoder.device)
            with torch.inference_mode():
                states = encoder.model(**padded)[0].float() * padded["attention_mask"][..., None]
            np.add.at(sums, owners[batch], states.sum(dim=1).cpu().numpy())
        return sums / np.bincount(owners, lengths)[:, None]

    def _fit(self, rows: Matrix, authors: Ints, prompts: Ints) -> Scorer:
        classifier = LogisticRegression(C=0.01, class_weight="balanced", max_iter=500)
        decide: Scorer = (
            make_pipeline(StandardScaler(), classifier).fit(rows, authors).decision_function
        )
        return decide


def methods_named(names: Sequence[str], encoder: str) -> list[Classifier]:
    known = {each.name: each for each in (StyleSvm(), NaiveBayes(), FrozenEncoder(encoder))}
    return [choose(name, known, "method") for name in dict.fromkeys(names or known)]


def _counts(texts: Sequence[str], view: Callable[[str], list[str]]) -> Matrix:
    hasher = HashingVectorizer(
        analyzer=view, n_features=_BUCKETS, alternate_sign=False, norm=None, dtype=np.float32
    )
    # One text must count alike whichever system's line ends its file has.
    return hasher.transform([text.replace("\r\n", "\n") for text in texts])


def _tf_idf(rows: Matrix, prompts: Ints) -> Callable[[Matrix], Matrix]:
    """Weighs each view on its own. A feature of only a prompt or two is topic, and is dropped."""
    membership = sparse.csr_matrix((np.ones(len(prompts)), (prompts, np.arange(len(prompts)))))
    spread = (membership @ rows).getnnz(axis=0)
    least = min(_MIN_PROMPTS, max(1, len(np.unique(prompts)) // 2), spread.max())
    kept = np.flatnonzero(spread >= least)
    views = [kept[kept // _BUCKETS == view] for view in np.unique(kept // _BUCKETS)]
    weights = [TfidfTransformer(sublinear_tf=True).fit(rows[:, view]) for view in views]

    def weigh(rows: Matrix) -> Matrix:
        weighed = [each.transform(rows[:, view]) for each, view in zip(weights, views, strict=True)]
        return sparse.hstack(weighed, "csr")

    return weigh
