"""Token counts without a tokenizer, since each provider has its own."""

_CHARACTERS_PER_TOKEN = 4
_CONTEXT_SIZES = [2**power for power in range(9, 21)]
_TOLERATED_SHORTFALL_TOKENS = 200


def estimate_tokens(text: str) -> int:
    """About right for English. Other scripts take more tokens, in step with their bytes."""
    size = len(text.encode("utf-8", "replace"))
    return -(-size // _CHARACTERS_PER_TOKEN)


def looks_truncated(text: str, counted: int) -> bool:
    """Whether a server that counted so many prompt tokens cannot have read all of `text`."""
    words = text.split()
    # Hardly any token spans two words. A long, varied "word" is a script with no spaces.
    fewest = len(words) + sum(len(set(word)) // 16 for word in words if len(word) > 15)
    if 0 < counted < min(0.85 * fewest, fewest - _TOLERATED_SHORTFALL_TOKENS):
        return True
    # A smaller shortfall is telling if the count stops just at a usual size of context.
    at_a_limit = any(abs(counted - size) <= 4 for size in _CONTEXT_SIZES)
    return at_a_limit and counted < 1.1 * fewest - 20
