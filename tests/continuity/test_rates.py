import pytest

from storyeval.continuity.api import check
from storyeval.continuity.findings import KINDS
from storyeval.continuity.rates import SUBTYPES, system_rates
from tests.support.editor import by_rule, editor, without_rules


@pytest.fixture(autouse=True)
def _one_rule(monkeypatch):
    without_rules(monkeypatch, by_rule)


def row(system, prompt, words, errors):
    slips = "".join(f"Ann's thing{n} is red. Ann's thing{n} is blue. " for n in range(errors))
    return {"system": system, "prompt_id": prompt, "text": slips + "the " * (words - 8 * errors)}


def rates(*rows):
    return {each["system"]: each for each in system_rates(check(list(rows)).stories, 0, None)}


def test_only_a_model_rates_and_ranks_systems():
    rows = [
        row(name, f"p{n}", 100, errors) for n in range(5) for name, errors in (("a", 1), ("b", 0))
    ]
    offline, by_model = check(rows), check(rows, model=editor(), method="direct")
    assert [(each["system"], each["findings"]) for each in offline.systems] == [("a", 5), ("b", 0)]
    for each in offline.systems:
        assert {v for k, v in each.items() if "per_10k" in k or "relative_rank" in k} == {None}
        assert each["reason"] in offline.notes
    weak = check(rows, model=editor(), method="passages", dry_run=True)
    assert all("passages method" in each["reason"] for each in weak.systems)
    best, worst = by_model.systems
    assert (best["system"], best["group_relative_rank"], best["reason"]) == ("b", 1, None)
    assert worst["findings_per_10k"] == 100


def test_a_rate_is_the_mean_over_stories_and_subtypes_count_once():
    own = rates(row("a", "p1", 100, 3), row("a", "p2", 400, 0))["a"]
    assert (own["stories"], own["words"], own["findings"]) == (2, 500, 3)
    assert (own["findings_per_10k"], own["subtypes_per_10k"]) == (150, 50)
    assert own["findings_per_10k_low"] is own["group_relative_rank"] is None


def test_ties_share_the_best_rank_and_only_shared_prompts_count():
    systems = rates(
        *(row("a", "p1", 200, 1), row("b", "p1", 100, 0), row("c", "p1", 100, 1)),
        *(row("a", "p2", 100, 0), row("b", "p2", 200, 0), row("c", "p2", 300, 0)),
        *(row("a", "p3", 900, 0), row("b", "p3", 100, 0), row("c", "p3", 0, 0)),
    )
    ranks = {name: own["group_relative_rank"] for name, own in systems.items()}
    assert ranks == {"a": 2, "b": 1.5, "c": 2}
    assert (systems["c"]["left_out"], systems["c"]["ranked_prompts"]) == (1, 2)


def test_intervals_need_five_prompts_and_no_findings_is_no_certainty():
    flawed = (row("a", f"p{n}", 100, n % 3) for n in range(6))
    systems = rates(*flawed, *(row("b", f"p{n}", 100, 0) for n in range(6)))
    assert list(systems) == ["b", "a"]
    assert 0 < systems["a"]["findings_per_10k_low"] < 100 < systems["a"]["findings_per_10k_high"]
    assert (systems["b"]["findings_per_10k"], systems["b"]["findings_per_10k_high"]) == (0, None)


def test_every_kind_has_a_subtype():
    assert set(SUBTYPES) == set(KINDS)
