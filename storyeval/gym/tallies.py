"""Episodes' results, and their sums by model and by persona."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from storyeval.gym.ratings import dimensions, gym_rubric
from storyeval.gym.simulation import USER_STEP
from storyeval.gym.transcript import Row, Transcript
from storyeval.stats.means import mean_with_interval


def episode_results(transcripts: Sequence[Transcript], ratings: Sequence[Row]) -> list[Row]:
    """`scores` are the judges' means. People's ratings are listed, and ranked apart."""
    by_story: dict[str, list[Row]] = defaultdict(list)
    for row in ratings:
        by_story[row["story_id"]].append(row)
    return [_result(each, by_story[each.story.id]) for each in transcripts]


def _result(transcript: Transcript, ratings: Sequence[Row]) -> Row:
    story, record = transcript.story, transcript.record
    scores: dict[str, list[float]] = defaultdict(list)
    for row in ratings:
        if row["kind"] == "judge":
            scores[row["criterion"]].append(row["score"])
    kept = ("rater", "kind", "criterion", "score", "reason")
    return {
        "id": story.id,
        "system": story.system,
        "persona": transcript.persona,
        "prompt": story.prompt,
        "error": transcript.error,
        "story_turns": transcript.story_turns,
        "scores": {name: fmean(given) for name, given in scores.items()},
        "ratings": [{key: row[key] for key in kept} for row in ratings],
        "messages": transcript.messages(),
        **record.model_dump(include={"title", "ended", "overrides"}),
        "steps": [step.model_dump(exclude={"prompt"}) for step in record.steps],
    }


def tally(episodes: Sequence[Row], key: str, seed: int) -> list[Row]:
    """A row for each `system` or each `persona`, the best first."""
    groups: dict[str, list[Row]] = defaultdict(list)
    for episode in episodes:
        groups[episode[key]].append(episode)
    rows = [{key: name} | _standing(group, seed) for name, group in groups.items()]
    first = next(iter(gym_rubric().averages))
    return sorted(rows, key=lambda row: -row["scores"].get(first, {"mean": 0})["mean"])


def _standing(episodes: Sequence[Row], seed: int) -> Row:
    examined = [each for each in episodes if each["overrides"] is not None]
    steps = [
        step
        for each in episodes
        for step in each["steps"]
        if step["step"] not in (USER_STEP, "pacing")
    ]
    return {
        "episodes": len(episodes),
        "failed": sum(bool(each["error"]) for each in episodes),
        "scores": {
            name: mean
            for name in [*gym_rubric().averages, *dimensions()]
            if (mean := _mean(episodes, name, seed))
        },
        "worst": _worst(episodes),
        "overrides": sum(len(each["overrides"]) for each in examined) if examined else None,
        "turns_examined": sum(each["story_turns"] for each in examined),
        "steps": len(steps),
        "degraded_steps": sum(step["degraded"] for step in steps),
    }


def _mean(episodes: Sequence[Row], name: str, seed: int) -> Row | None:
    scored = [each for each in episodes if name in each["scores"]]
    values = [each["scores"][name] for each in scored]
    found = mean_with_interval(values, [each["persona"] for each in scored], seed)
    return (
        {"mean": found.mean, "low": found.low, "high": found.high, "n": found.n} if scored else None
    )


def _worst(episodes: Sequence[Row]) -> Row | None:
    """By the mean of StoryQ and UX."""
    names = gym_rubric().averages
    scored = [
        {key: each[key] for key in ("id", "system", "persona")}
        | {"score": fmean(each["scores"][name] for name in names)}
        for each in episodes
        if each["scores"].keys() >= names.keys()
    ]
    return min(scored, key=lambda each: each["score"], default=None)
