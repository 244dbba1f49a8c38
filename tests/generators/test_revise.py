import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyeval.continuity.api import check
from storyeval.core import Span
from storyeval.generators.manuscript import Manuscript, ManuscriptPart
from tests.generators.troupe import Troupe, events, inside, parts, run

OPENING = "Marta Quill opened the shop at dawn. Marta had green eyes and a quiet voice."
CLOSING = "Rain fell all day. Marta's brown eyes followed the last customer. The bell rang."
FLAWED = f"{OPENING}\n\n{CLOSING}"
FRENCH = "Elle ouvrit la porte du phare sous une pluie froide. " * 8


def mend(prompt):
    return inside("passage", prompt).replace("brown", "tired green")


def test_only_the_offending_sentence_is_rewritten_and_the_check_then_passes():
    assert len(check([FLAWED]).stories[0].findings) == 1
    model = Troupe(writer=FLAWED, reviser=mend)
    attempt = run("single-pass", model, revise=True)
    [asked] = model.asked("reviser")
    assert inside("passage", asked) == "Marta's brown eyes followed the last customer."
    assert "green eyes" in inside("earlier", asked)
    assert attempt.story.text == FLAWED.replace("brown", "tired green")
    assert (attempt.story.extra["errors_found"], attempt.story.extra["errors_left"]) == (1, 0)
    assert attempt.kept["before revision"] == FLAWED


def test_a_slip_that_is_repeated_is_mended_everywhere():
    text = f"{FLAWED}\n\nMarta's brown eyes closed.\n\nMarta rubbed her brown eyes."
    story = run("single-pass", Troupe(writer=text, reviser=mend), revise=True).story
    assert story.text == text.replace("brown", "tired green")


def test_a_clean_story_costs_no_call():
    attempt = run("single-pass:revise", Troupe(writer=OPENING))
    assert (attempt.usage.calls, attempt.story.extra["errors_found"]) == (1, 0)


@pytest.mark.parametrize("change", [("brown", "blue"), ("last", "final"), ("brown", "warm brown")])
def test_a_rewrite_that_does_not_mend_the_error_is_undone(change):
    model = Troupe(writer=FLAWED, reviser=lambda prompt: inside("passage", prompt).replace(*change))
    attempt = run("single-pass:revise=on", model)
    assert (attempt.story.text, attempt.story.extra["errors_left"]) == (FLAWED, 1)
    assert len(events(attempt, "revision undone")) == 2


def test_a_failed_rewrite_is_reported_and_the_story_kept():
    attempt = run("single-pass", Troupe(writer=FLAWED, reviser="Done."), revise=True)
    assert attempt.story.text == FLAWED
    assert [failure.stage for failure in attempt.failures] == ["revise"]


def test_the_reviser_becomes_the_author_of_what_it_rewrote():
    roles = {
        "author.1": Troupe("one", writer=OPENING),
        "author.2": Troupe("two", writer=CLOSING),
        "reviser": Troupe("editor", reviser=mend),
    }
    story = run("collab", Troupe(), words=28, roles=roles, revise=True).story
    assert parts(story, "author") == [
        ("one", OPENING),
        ("two", "Rain fell all day. "),
        ("editor", "Marta's tired green eyes followed the last customer."),
        ("two", " The bell rang."),
    ]


@given(
    st.lists(st.text("ab", min_size=1), min_size=1, max_size=4), st.text("X", min_size=1), st.data()
)
def test_scenes_still_hold_their_text_after_a_replacement(texts, new, data):
    before = Manuscript.of(ManuscriptPart(text, scene=str(at)) for at, text in enumerate(texts))
    at = data.draw(st.integers(0, len(texts) - 1))
    start = data.draw(st.integers(0, len(texts[at]) - 1))
    end = data.draw(st.integers(start + 1, len(texts[at])))
    offset = before.segments[at].start
    after = before.replacing(Span(offset + start, offset + end), new, "editor")
    texts[at] = texts[at][:start] + new + texts[at][end:]
    assert [text for _, text in parts(after, "scene")] == texts


def test_an_author_who_revises_its_own_part_makes_no_hand_off():
    model = Troupe(writer=iter([OPENING, CLOSING]), reviser=mend)
    story = run("collab:authors=2:revise", model, words=28).story
    mended = CLOSING.replace("brown", "tired green")
    assert parts(story, "author") == [("troupe", OPENING), ("troupe", mended)]


def test_a_story_that_the_check_cannot_read_is_not_said_to_have_no_errors():
    attempt = run("single-pass:revise", Troupe(writer=FRENCH))
    assert (attempt.story.extra["errors_found"], attempt.failures[0].stage) == (None, "revise")
