"""Stories whose quality is known, and scripted judges that see it."""

import re

QUALITY = {"weak": 1, "fair": 3, "strong": 5}


def graded_corpus(prompts=3, systems=QUALITY):
    """Each story states its own grade, and nowhere its system."""
    return [
        {
            "id": f"{system}-{prompt}",
            "system": system,
            "prompt_id": f"p{prompt}",
            "prompt": f"Write about lighthouse number {prompt}.",
            "text": f"Lighthouse {prompt} was of grade {grade}. Its keeper lit the lamp.",
        }
        for prompt in range(prompts)
        for system, grade in systems.items()
    ]


def stories_in(prompt):
    return [text for _, text in re.findall(r"<(story-[\w-]+)>\n(.*?)\n</\1>", prompt, re.DOTALL)]


def criteria_in(prompt):
    return re.findall(r"^- ([^:\n]+): ", prompt.partition("<story-")[0], re.MULTILINE)


def grade_of(story):
    return int(re.search(r"grade (\d+)", story)[1])


def judging_by(merit):
    """A script that rates or compares by `merit(story)`, on whichever criteria are asked."""

    def script(prompt):
        merits = [merit(story) for story in stories_in(prompt)]
        if len(merits) == 1:
            answer = {"score": merits[0]}
        else:
            first, second = merits
            answer = {"verdict": "A" if first > second else "B" if first < second else "Same"}
        return {name: {"reason": f"On {name}.", **answer} for name in criteria_in(prompt)}

    return script


fair_judge = judging_by(grade_of)


def always(verdict):
    return lambda prompt: dict.fromkeys(criteria_in(prompt), verdict)
