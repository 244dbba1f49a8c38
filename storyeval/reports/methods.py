"""A paragraph of methods for a paper, built from a run's signatures."""

from collections.abc import Iterable, Iterator

from storyeval.core import counted, listed
from storyeval.reports.leaderboards import raw_boards
from storyeval.reports.signatures import parts_of
from storyeval.runs.folder import Document, StoredRun

_FITS = {
    "bradley-terry": "Bradley-Terry log-strengths fitted to {} votes",
    "plackett-luce": "Plackett-Luce log-strengths fitted to {} rankings",
    "adjusted-mean": "the mean of {} ratings",
}
_CHECKS = {
    "atlas-offline": "offline rules",
    "atlas-llm": "{model} keeping a ledger of facts and verifying each conflict",
    "atlas-direct": "{model} reading each story directly",
}


def methods_paragraph(run: StoredRun) -> str:
    documents, manifest = run.documents, run.manifest
    version = manifest["storyeval"]
    sentences = [f"The corpus ({manifest['corpus']}) was evaluated with storyeval {version}."]
    if "judge" in documents:
        sentences.append(_judging(documents["judge"]))
    for stage, whose in (("rank", "the judge's"), ("rank_human", "people's")):
        if boards := raw_boards(documents.get(stage)):
            sentences.append(_ranking(boards[0], whose))
    if "validate" in documents:
        sentences.append(_validating(documents["validate"]))
    if "check" in documents:
        sentences.append(_checking(documents["check"]))
    if "score" in documents:
        sentences += _scoring(documents["score"])
    if run.failures:
        sentences.append(f"Every figure leaves out what failed ({len(run.failures):,} in all).")
    if run.pending:
        sentences.append(f"The run still awaited {counted(run.pending, 'batch reply')}.")
    return " ".join(sentences)


def _aside(parts: dict[str, str], said: Iterable[str] = (), *, versioned: bool = True) -> str:
    """Every setting that the sentence has not said, so that a new one is never dropped."""
    hidden = {"name", "storyeval", *said}
    if not versioned and parts.get("v") == "1":
        hidden.add("v")
    names = {"v": "version", "prompt": "prompt hash", "changes": "sent with"}
    settings = [
        f"{names.get(key, key.replace('_', ' '))} {value}"
        for key, value in parts.items()
        if key not in hidden
    ]
    return f" ({', '.join(settings)})" if settings else ""


def _judging(judge: Document) -> str:
    parts, rubric = parts_of(judge["signature"]), judge["rubric"]
    act = "compared in pairs, in both orders," if rubric["kind"] == "pairwise" else "rated"
    if rubric["scale"]:
        act += " from {} to {}".format(*rubric["scale"])
    criteria = counted(len(rubric["criteria"]), "criterion", "criteria")
    unused = ["temperature"] if parts.get("changes") == "no temperature" else []
    return (
        f"Stories were {act} by {listed(judge['judges'], 10)} on {criteria} of the "
        f"{rubric['name']} rubric{_aside(parts, ['rubric', 'model', *unused])}."
    )


def _ranking(board: Document, whose: str) -> str:
    parts = parts_of(board["signature"])
    fit = _FITS.get(parts["name"], parts["name"] + " of {} labels").format(whose)
    if "adjust" in parts:
        fit += f", adjusted for {listed(parts['adjust'].split(','))}"
    said = ("adjust", "resample", "resamples", "interval", "refit", "tests")
    sentence = f"Systems were ranked by {fit}{_aside(parts, said, versioned=False)}"
    if all(row["low"] is None for row in board["systems"]):
        return f"{sentence}, without intervals."
    return (
        f"{sentence}, with 95% intervals from {_resampling(parts)} and Holm's correction for the "
        "tests between systems."
    )


def _resampling(parts: dict[str, str]) -> str:
    return f"{int(parts['resamples']):,} bootstrap resamples of {parts['resample']}"


def _validating(validate: Document) -> str:
    parts = parts_of(validate["signature"])
    aside = _aside(parts, ("resample", "resamples", "interval"), versioned=False)
    return f"Agreement with people was measured with {_resampling(parts)}{aside}."


def _checking(check: Document) -> str:
    parts = parts_of(check["signature"])
    means = _CHECKS.get(parts["name"], parts["name"]).replace("{model}", parts.get("model", ""))
    return f"Continuity was checked by {means}{_aside(parts, ['model'])}."


def _scoring(score: Document) -> Iterator[str]:
    used = [m for m in score["metrics"] if any(r[m["name"]] is not None for r in score["systems"])]
    names = [m["name"] + _aside(parts_of(m["signature"]), versioned=False) for m in used]
    if names:
        yield f"The {'metrics were' if names[1:] else 'metric was'} {listed(names, len(names))}."
    if any(each["low"] is not None for r in score["systems"] for each in r["intervals"].values()):
        parts = parts_of(score["signature"].partition(" ")[0])
        has_prompts = all(story["prompt_id"] is not None for story in score["stories"])
        unit = "prompts" if has_prompts else "prompts, or of stories that have none"
        yield (
            f"A system's metric is the mean over its stories, with a 95% interval from "
            f"{_resampling(parts | {'resample': unit})} (seed {parts['seed']}; the normal "
            "approximation where there are thousands)."
        )
