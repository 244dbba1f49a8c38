from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.extract.numbers import find_numbers
from storyeval.text.parsing import parse

ONES = "one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen"
ONES += " sixteen seventeen eighteen nineteen"
TENS = "twenty thirty forty fifty sixty seventy eighty ninety"


def spelt(number):
    for size, name, joint in ((1000, " thousand", " "), (100, " hundred", " and ")):
        if number >= size:
            high, rest = divmod(number, size)
            return spelt(high) + name + (joint + spelt(rest) if rest else "")
    if number < 20:
        return ONES.split()[number - 1]
    return TENS.split()[number // 10 - 2] + (f"-{spelt(number % 10)}" if number % 10 else "")


@given(st.integers(1, 999_999))
def test_a_number_reads_the_same_in_words_and_in_figures(number):
    tokens = parse(f"We had {spelt(number)} geese, yes, {number:,} geese.").tokens
    assert [each.value for each in find_numbers(tokens)] == [number, number]
