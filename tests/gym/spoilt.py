"""Replies that go wrong in the ways that a model's do, and in worse ones."""

import json

from hypothesis import strategies as st

TEXTS = [
    "",
    " ",
    "!",
    "***",
    "\ud800",
    "\0",
    "a\nb",
    "Ada",
    "Narration",
    "{",
    "<b",
    "9" * 5000,
    "٣",
]
LONG = [mark * 20_000 for mark in ("<a", "*", "(", "<style", "```html ", "{a:", "[ ", " ", "<!--")]

DEEP = "[" * 700 + "]" * 700
_LEAVES = [*TEXTS, None, True, 0, -1, 2, 10**30, 0.5, float("nan"), "DEEP"]
_VALUES = st.recursive(
    st.sampled_from(_LEAVES),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(TEXTS), inner, max_size=2)
    ),
    max_leaves=4,
)


@st.composite
def spoilt(draw, reply):
    """The reply with one value replaced, or cut short, or something else altogether."""
    how = draw(st.sampled_from(["value", "value", "value", "cut", "other"]))
    if how == "other" or not isinstance(reply, dict):
        return draw(st.sampled_from(TEXTS) | st.text(max_size=20))
    text = json.dumps(_with_a_change(draw, reply) if how == "value" else reply)
    return (
        text.replace('"DEEP"', DEEP) if how == "value" else text[: draw(st.integers(0, len(text)))]
    )


def _with_a_change(draw, value):
    if not (value and isinstance(value, dict | list)) or draw(st.integers(0, 4)) == 0:
        return draw(_VALUES)
    key = draw(st.sampled_from(list(value if isinstance(value, dict) else range(len(value)))))
    changed = value.copy()
    changed[key] = _with_a_change(draw, value[key])
    return changed
