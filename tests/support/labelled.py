"""Stories that state their own grade, people who like a low one, and a judge who can learn it."""

from itertools import combinations

import pandas as pd

from storyeval import Story
from tests.support.judging import criteria_in, grade_of, stories_in
from tests.support.scripted import Scripted

GUIDANCE = 'Prefer the "lower" grade.\n"""Always\\ do."""'


def corpus(prompts=16):
    return [
        Story(
            f"{system}/{prompt}",
            f"Tale {prompt}{system}, of grade {(prompt + index) % 3 + 1}." + " So." * (prompt % 4),
            f"system-{system}",
            f"p{prompt}",
            f"Write about thing {prompt}.",
        )
        for prompt in range(prompts)
        for index, system in enumerate("abc")
    ]


def votes(stories):
    return pd.DataFrame(
        {"left_id": a.id, "right_id": b.id, "rater": rater}
        | {"winner": "left" if grade_of(a.text) < grade_of(b.text) else "right"}
        for a, b in combinations(stories, 2)
        if a.prompt_id == b.prompt_id
        for rater in ("ann", "bo")
    )


def ratings(stories, words=(5, 3, 1), criteria=("wit",)):
    return pd.DataFrame(
        {"story_id": s.id, "rater": rater, "criterion": name, "score": words[grade_of(s.text) - 1]}
        for s in stories
        for rater in ("ann", "bo")
        for name in criteria
    )


def reader(agrees_if="", name="reader", answers=(5, 3, 1)):
    """Sides with people when its prompt holds `agrees_if`, and else against them."""

    def script(prompt):
        if '{"analysis"' in prompt:
            return {"analysis": "They like low grades.", "guidance": GUIDANCE}
        grades = [g if agrees_if in prompt else 4 - g for g in map(grade_of, stories_in(prompt))]
        answer = answers[grades[0] - 1] if len(grades) == 1 else "AB"[grades[0] > grades[1]]
        return {
            name: {"reason": f"Grades {grades}.", "answer": answer} for name in criteria_in(prompt)
        }

    model = Scripted(script, name)
    model.script = script
    return model
