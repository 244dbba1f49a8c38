"""The bootstrap's settings, apart from it so that importing them loads no NumPy."""

from storyeval.core import InputError, option

UNIT_COLUMNS = {"prompts": "prompt_id", "raters": "rater", "items": "item"}
"""What can be resampled, and the column that identifies each."""

DEFAULT_RESAMPLES = 1000
MIN_RESAMPLES = 100


def check_resamples(count: int) -> None:
    if count < MIN_RESAMPLES and count != 0:
        raise InputError(
            f"Intervals need at least {MIN_RESAMPLES} resamples, got {count}. "
            f"Give more, or {option('resamples', 0)} for no intervals."
        )
