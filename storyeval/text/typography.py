"""Normalising texts that differ only in how they were typed or saved."""

import unicodedata

from storyeval.text.lines import LINE_END, unwrap

_STRAIGHT = str.maketrans("“”„‟‘’‚‛ʼ", "\"\"\"\"'''''")


def straighten(text: str) -> str:
    """NFKC, with straight quotation marks. Offsets do not survive this."""
    return unicodedata.normalize("NFKC", text).translate(_STRAIGHT)


def normalise_typography(text: str) -> str:
    """Straightened, with hard wraps undone and each line ended by a line feed."""
    return straighten(LINE_END.sub("\n", unwrap(text)).replace("\u2029", "\n\n"))
