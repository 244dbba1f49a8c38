"""What a reader of a comparison must know before trusting it."""

from collections.abc import Iterator, Sequence

from storyeval.core import counted, listed
from storyeval.generators.result import GenerateResult

_FEW_PROMPTS = 20


def caveats(written: GenerateResult, judges: Sequence[str], fitted: Sequence[str]) -> Iterator[str]:
    """`fitted` are the systems whose stories were revised against the check that then ran."""
    writers = sorted({call.model for each in written.attempts for call in each.calls})
    prompts = len({each.prompt.id for each in written.attempts})
    judged = f" and judged by {listed(judges)}" if judges else ""
    yield (
        f"The generated stories were written by {listed(writers or [written.model])}"
        f"{judged}: {counted(prompts, 'prompt')}, at about {written.words:,} words."
        + (" So small a sample shows only large differences." if prompts < _FEW_PROMPTS else "")
    )
    if set(judges) & set(writers):
        yield "The judge is also a writer, and models tend to favour their own prose."
    if failed := [row["system"] for row in written.systems if row["failed"]]:
        yield f"Only finished stories are compared, which may flatter {listed(failed)}."
    if fitted:
        yield (
            f"The stories of {listed(fitted)} were revised against the offline check, "
            "so that check understates their errors."
        )
    yield from written.notes
