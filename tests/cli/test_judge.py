import csv
import signal
import subprocess
import sys
import threading

import pytest

from storyeval.labels.reader import load_labels
from tests.support.judging import QUALITY, always, fair_judge, graded_corpus
from tests.support.loopback import Loopback, error, faulty
from tests.support.scripted import answer_batch


@pytest.fixture
def corpus(write):
    return write("stories.jsonl", graded_corpus(20))


def served(server):
    return "--model", "vllm:m", "--base-url", server.url


@pytest.mark.parametrize(
    ("how", "verdicts", "rows"),
    [(["--pairwise"], "votes", 10), (["--rubric", "hanna"], "ratings", 6)],
)
def test_with_30_percent_faults_every_verdict_is_right_or_a_counted_failure(
    cli, corpus, tmp_path, how, verdicts, rows
):
    out = tmp_path / "out.csv"
    with Loopback(faulty(fair_judge, 0.3)) as server:
        arguments = ("judge", corpus, *how, *served(server), "--out", out, "--json")
        outcome = cli(*arguments)
        table, asked = load_labels(out), len(server.bodies)
        server.script = fair_judge
        rerun = cli(*arguments)
    given, failures = outcome.json[verdicts], outcome.json["failures"]
    assert outcome.status == 3
    assert len(given) / rows + len(failures) == 60
    assert (len(table.frame), len(table.failures)) == (len(given), rows * len(failures))
    for row in given:
        if verdicts == "votes":
            assert row[row["winner"]] == max(row["left"], row["right"], key=QUALITY.get)
        else:
            assert row["score"] == QUALITY[row["system"]]
    assert (rerun.status, len(rerun.json[verdicts])) == (0, 60 * rows)
    assert len(failures) <= len(server.bodies) - asked <= 2 * len(failures)


def test_a_batch_needs_no_key_and_its_table_goes_straight_into_rank(cli, corpus, tmp_path):
    out, folder = tmp_path / "votes.csv", tmp_path / "batch"
    arguments = (
        "judge",
        corpus,
        "--model",
        "vllm:m",
        "--pairwise",
        "--batch",
        folder,
        "--out",
        out,
    )
    first = cli(*arguments, "--json")
    assert (first.status, first.json["pending"], first.json["failures"]) == (3, 120, [])
    assert not out.exists()
    answer_batch(folder, fair_judge)
    second = cli(*arguments)
    assert second.status == 0
    assert "Share of wins" in second.out
    assert cli("rank", out, "--json").json["boards"][0]["systems"][0]["system"] == "strong"


def test_a_dry_run_calls_nothing_and_foretells_the_real_run(cli, corpus):
    with Loopback(fair_judge) as server:
        arguments = (
            "judge",
            corpus,
            "--rubric",
            "hanna",
            *served(server),
            "--price",
            "2,8",
            "--json",
        )
        dry = cli(*arguments, "--dry-run")
        assert (dry.status, server.bodies) == (0, [])
        real = cli(*arguments).json["usage"]
    assert dry.json["usage"]["calls"] == real["calls"] == 60
    assert dry.json["usage"]["input_tokens"] == pytest.approx(real["input_tokens"], rel=0.05)
    assert real["cost"] == pytest.approx(
        (2 * real["input_tokens"] + 8 * real["output_tokens"]) / 1e6
    )


def test_votes_on_a_sheet_of_two_texts_join_back_to_it(cli, write, tmp_path):
    lines = [
        f"On a quay {n},Tale {n} is of grade {n % 2 * 4}.,Tale {n} is of grade 2.,{'ba'[n % 2]}"
        for n in range(12)
    ]
    sheet = write("people.csv", "\n".join(["prompt,story_a,story_b,winner", *lines]))
    out = tmp_path / "votes.csv"
    with Loopback(fair_judge) as server:
        assert cli("judge", "--pairs", sheet, *served(server), "--out", out).status == 0
    results = cli("validate", "--human", sheet, "--judge", out, "--json").json["results"]
    assert {(row["value"], row["n"]) for row in results if row["method"] == "accuracy"} == {(1, 12)}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--rubric NAME or --pairwise"),
        (["--pairwise", "--max-cost", "1"], "needs a price"),
        (["--pairwise", "--price", "2"], "should look like 2,8"),
        (["--pairwise", "--out", "votes.xlsx"], "end a table's name"),
    ],
)
def test_bad_usage_exits_2(cli, corpus, arguments, message):
    outcome = cli("judge", corpus, "--model", "vllm:m", "--dry-run", *arguments)
    assert outcome.status == 2
    assert message in outcome.err


def start(corpus, server, cache, *more):
    command = [sys.executable, "-m", "storyeval", "judge", corpus, "--rubric", "hanna"]
    return subprocess.Popen(
        [*command, *served(server), "--cache", cache, *more],
        stdout=subprocess.DEVNULL,
        # A suite that runs in the background would pass on its own deafness to Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@pytest.mark.parametrize(("blow", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_after_kill_9_or_ctrl_c_no_finished_call_is_repeated(cli, corpus, tmp_path, blow, status):
    stuck, released = threading.Semaphore(0), threading.Event()

    def script(prompt):
        if "Lighthouse 1 " in prompt:
            stuck.release()
            released.wait()
        return fair_judge(prompt)

    with Loopback(script) as server:
        process = start(corpus, server, tmp_path, "--concurrency", "3")
        try:
            assert all(stuck.acquire(timeout=120) for _ in range(3))
            process.send_signal(blow)
            assert process.wait(60) == status
        finally:
            process.kill()
            process.wait()
            released.set()
        rerun = cli(
            "judge", corpus, "--rubric", "hanna", *served(server), "--cache", tmp_path, "--json"
        )
    assert (rerun.json["usage"]["cached"], rerun.json["usage"]["calls"]) == (3, 57)


def test_two_processes_share_a_new_cache(cli, corpus, tmp_path):
    with Loopback(fair_judge, latency=0.02) as server:
        processes = [start(corpus, server, tmp_path) for _ in range(2)]
        assert [process.wait(120) for process in processes] == [0, 0]
        rerun = cli(
            "judge", corpus, "--rubric", "hanna", *served(server), "--cache", tmp_path, "--json"
        )
    assert (rerun.json["usage"]["cached"], rerun.json["usage"]["calls"]) == (60, 0)


def test_pairs_of_texts_are_counted_and_lead_on_to_validate(cli, write, tmp_path):
    rows = [{"story_a": f"A grade {n}.", "story_b": "B grade 9.", "winner": "B"} for n in range(7)]
    people, votes = write("people.jsonl", rows), tmp_path / "votes.csv"
    with Loopback(fair_judge) as server:
        model = ("--model", "vllm:m", "--base-url", server.url)
        outcome = cli("judge", "--pairs", people, *model, "--out", votes)
    assert outcome.out.startswith("Judged 7 pairs of stories")
    assert "storyeval validate --human" in outcome.err
    (join,) = cli("validate", "--human", people, "--judge", votes, "--json").json["joins"]
    assert (join["joined"], join["other_criteria"]) == (7, 0)


def test_an_output_that_would_lose_something_is_refused_before_any_call(cli, corpus, write):
    replies = write("batch/output.jsonl", [{"custom_id": "paid", "response": {}}])
    for out, message in [
        (corpus, "an input"),
        (replies, "batch file"),
        (corpus / "x.csv", "write"),
    ]:
        with Loopback(fair_judge) as server:
            outcome = cli("judge", corpus, "--pairwise", *served(server), "--out", out)
        assert (outcome.status, server.bodies) == (2, [])
        assert message in outcome.err


def test_a_run_with_no_verdict_leaves_an_earlier_table_whole(cli, corpus, write):
    out = write("votes.csv", "Paid for.")
    with Loopback(lambda prompt: error(400, "No such model")) as server:
        outcome = cli("judge", corpus, "--pairwise", *served(server), "--out", out)
    assert (outcome.status, out.read_text()) == (3, "Paid for.")
    assert "still holds an earlier run's" in outcome.err


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl"])
def test_a_would_be_formula_stays_text_and_reads_back_unchanged(cli, write, tmp_path, suffix):
    story = {"id": "=cmd()", "system": "@sum", "prompt_id": "-1+1", "text": "=cmd() grade 3"}
    out, reason = tmp_path / f"ratings{suffix}", '=cmd("a",\n\t1)'
    with Loopback(always({"reason": reason, "score": 3})) as server:
        cli("judge", write("s.jsonl", [story]), "--rubric", "hanna", *served(server), "--out", out)
    row = load_labels(out).frame.iloc[0]
    assert (row.story_id, row.system, row.prompt_id) == ("=cmd()", "@sum", "-1+1")
    assert row.reason == reason
    if suffix != ".jsonl":
        with out.open(newline="") as file:
            rows = csv.reader(file, delimiter="\t" if suffix == ".tsv" else ",")
            assert not any(cell.startswith(tuple("=+-@")) for row in rows for cell in row)


def test_a_dry_run_gives_its_estimate_once(cli, corpus):
    with Loopback(fair_judge) as server:
        outcome = cli("judge", corpus, "--pairwise", *served(server), "--dry-run")
    assert "120 calls" in outcome.out
    assert "120 calls" not in outcome.err


@pytest.mark.parametrize("winners", [None, [""] * 3, ["A", "", ""]])
def test_pairs_are_judged_before_people_label_them(cli, write, tmp_path, winners):
    rows = [{"prompt": "A prompt", "story_a": f"One {n}.", "story_b": f"Two {n}."} for n in "xyz"]

    def sheet(cells):
        return [row | {"winner": cell} for row, cell in zip(rows, cells, strict=True)]

    pairs, out = write("pairs.csv", sheet(winners) if winners else rows), tmp_path / "votes.csv"
    with Loopback(always("A")) as server:
        outcome = cli("judge", "--pairs", pairs, *served(server), "--out", out, "--json")
    assert (outcome.status, len(outcome.json["votes"])) == (0, 6)
    assert {"code": "position_bias", "level": "warning"} in outcome.json["note_codes"]
    later = cli("validate", "--human", write("people.csv", sheet("ABA")), "--judge", out, "--json")
    assert later.json["joins"][0]["joined"] == 3


@pytest.mark.parametrize(
    ("sheet", "message"),
    [
        ("story_a,story_b,winner\nOne x.,Two x.,maybe\n", "'maybe' is not a valid winner"),
        ("story_a,story_b,plot\n" + "A x.,B x.,A\n" * 2 + "A y.,B y.,maybe\n", "not a valid"),
        ("name,age\nx,3\n", "not a table of labels"),
    ],
)
def test_a_faulty_table_of_pairs_is_refused_before_any_call(cli, write, sheet, message):
    with Loopback(fair_judge) as server:
        outcome = cli("judge", "--pairs", write("pairs.csv", sheet), *served(server))
    assert (outcome.status, server.bodies) == (2, [])
    assert message in outcome.err


def test_rank_counts_the_prompts_that_a_budget_stopped(cli, corpus, tmp_path):
    out = tmp_path / "votes.csv"
    with Loopback(fair_judge) as server:
        cli("judge", corpus, "--pairwise", *served(server), "--max-calls", "36", "--out", out)
    ranked = cli("rank", out, "--criteria", "overall", "--resamples", "0", "--json")
    assert ranked.status == 3
    assert {(s["n"], s["failures"]) for s in ranked.json["boards"][0]["systems"]} == {(12, 28)}
    assert "--max-calls 36" in ranked.json["failures"][0]["reason"]


def test_the_table_of_a_half_answered_batch_shows_what_is_awaited(cli, corpus, tmp_path):
    out, batch = tmp_path / "ratings.csv", tmp_path / "batch"
    arguments = ("judge", corpus, "--rubric", "hanna", "--model", "openai:m", "--batch", batch)
    cli(*arguments)
    requests = batch / "requests.jsonl"
    requests.write_text("".join(requests.read_text().splitlines(keepends=True)[:40]))
    answer_batch(batch, fair_judge)
    outcome = cli(*arguments, "--out", out, "--json")
    assert (outcome.json["pending"], outcome.json["failures"]) == (20, [])
    assert [each.reason for each in load_labels(out).failures] == [
        "its batch reply had not come"
    ] * (20 * 6)
