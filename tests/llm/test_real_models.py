"""The smallest chat model, in this process and behind a real server."""

import pytest

from storyeval.core import Context, InputError
from storyeval.corpus.api import load
from storyeval.judges.api import judge
from storyeval.judges.options import JudgeOptions, SelftestOptions
from storyeval.judges.selftest.api import selftest
from storyeval.llm import CallFailed, TooLong, open_session
from storyeval.llm.backends.local import encode, fingerprint
from storyeval.llm.messages import Request, as_messages
from storyeval.llm.spec import SMALL_MODEL
from tests.support.judging import graded_corpus

QUESTION = "What is the capital of France?"
PAIR = graded_corpus(1)[:2]


@pytest.fixture
def local():
    with open_session() as session:
        yield session.model("local")


def test_a_local_model_answers_with_its_own_token_counts_and_odds(local):
    reply = local.ask(QUESTION, max_tokens=10, partial=True, logprobs=True)
    assert "Paris" in reply.text
    assert len(reply.logprobs) == reply.output_tokens <= 10
    assert all(max(odds, key=odds.get) == token for token, odds in reply.logprobs)
    with pytest.raises(CallFailed, match="cut off at 2 tokens"):
        local.ask(QUESTION, max_tokens=2)


def test_local_samples_differ_and_each_is_the_same_on_every_run():
    def sample(number):
        with open_session(cache=False) as session:
            asking = {"temperature": 2, "max_tokens": 5, "parameters": {"top_k": 50, "tier": 1}}
            return session.model("local").ask("Name it.", sample=number, partial=True, **asking)

    first = sample(0)
    assert first == sample(0) != sample(1)
    assert first.changes == ["no tier"]


def test_a_form_is_filled_with_the_likeliest_options(local):
    form = [
        "The capital of France is",
        [" Rome", " Paris", " Oslo"],
        ", and of Italy",
        [" Oslo", " Rome"],
    ]
    assert (
        local.ask(QUESTION, form=form).text == "The capital of France is Paris, and of Italy Rome"
    )


def test_a_local_model_refuses_what_it_cannot_read_whole(local):
    with pytest.raises(TooLong, match="context of 8,192"):
        local.ask("word " * 9000)


def test_a_story_cannot_end_the_users_turn():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    texts = ("Once.", f"Once.{tokenizer.eos_token}")
    plain, hostile = (encode(tokenizer, Request("m", as_messages(text), 1, 0)) for text in texts)
    assert hostile.count(tokenizer.eos_token_id) == plain.count(tokenizer.eos_token_id)


def test_a_template_with_no_system_role_gets_its_text_in_the_users_turn():
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    tokenizer.chat_template = (
        "{% if messages[0].role != 'user' %}{{ raise_exception('Users first') }}{% endif %}"
        "{{ messages[0].content }}"
    )
    turns = {"role": "system", "content": "Be brief."}, {"role": "user", "content": "Go."}
    assert tokenizer.decode(encode(tokenizer, Request("m", turns, 1, 0))) == "Be brief.\n\nGo."
    with pytest.raises(CallFailed, match="Users first"):
        encode(tokenizer, Request("m", turns[:1], 1, 0))


def test_a_folder_with_no_model_is_bad_input_and_a_changed_one_is_another_model(tmp_path, write):
    before = fingerprint(str(tmp_path))
    with pytest.raises(InputError, match="cannot be loaded"), open_session() as session:
        session.model(f"local:{tmp_path}").ask("Hello")
    write("model.safetensors", "retrained")
    assert fingerprint(str(tmp_path)) != before


def test_the_embedded_judge_gives_verdicts_and_says_how_little_they_mean(cli, write):
    outcome = cli("judge", write("s.jsonl", PAIR), "--model", "local", "--pairwise", "--json")
    assert (outcome.status, len(outcome.json["votes"])) == (0, 10)
    assert outcome.json["note_codes"][0] == {"code": "small_judge", "level": "warning"}
    assert "close to chance" in outcome.err


def test_the_embedded_judge_weights_its_scores():
    result = judge(PAIR[:1], model="local", rubric="hanna", criteria=["coherence"], weighted=True)
    (row,) = result.ratings
    assert row["method"] == "weighted"
    assert 1 < row["score"] < 5


def test_the_embedded_judge_is_not_found_fit():
    options = SelftestOptions(judging=JudgeOptions(rubric="hanna"))
    (report,) = selftest(load(PAIR[:1]), "local", options, Context()).judges
    assert report.prefers_original.n == 2
    assert report.verdict != "fit"


def test_a_real_server_answers_and_counts(real_server):
    with open_session(base_url=real_server.url) as session:
        reply = session.model(real_server.model).ask(QUESTION, max_tokens=10, partial=True)
    assert "Paris" in reply.text
    assert not reply.estimated


def test_judging_through_a_real_server_gives_scores_or_counted_failures(real_server, cli, write):
    rubric = write(
        "lamp.toml",
        'scale = "yes-no"\ninstructions = "Answer yes or no."\nshow_prompt = false\n'
        '[[criteria]]\nname = "lamp"\nquestion = "Is a lamp lit?"\n',
    )
    model = ["--model", real_server.model, "--base-url", real_server.url, "--max-tokens", 24]
    outcome = cli("judge", write("s.jsonl", PAIR), "--rubric", rubric, *model, "--json")
    ratings, failures = outcome.json["ratings"], outcome.json["failures"]
    assert len(ratings) + len(failures) == 2
    assert all(
        failure["kind"] in ("invalid", "cut_off") and failure["reply"] for failure in failures
    )
    assert outcome.status == (3 if failures else 0)
    assert outcome.json["usage"]["input_tokens"] > 200


def test_an_adapter_changes_the_answers_of_its_base(tmp_path):
    peft = pytest.importorskip("peft")
    from transformers import AutoModelForCausalLM, AutoTokenizer, LlamaConfig, set_seed

    set_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), num_hidden_layers=1, **sizes)
    base, adapter = tmp_path / "base", tmp_path / "adapter"
    AutoModelForCausalLM.from_config(config).save_pretrained(base)
    tokenizer.save_pretrained(base)
    lora = peft.LoraConfig(target_modules=["v_proj"], lora_alpha=800, init_lora_weights=False)
    peft.get_peft_model(AutoModelForCausalLM.from_pretrained(base), lora).save_pretrained(adapter)
    with open_session() as session:
        models = [session.model(f"local:{folder}") for folder in (base, adapter)]
        plain, tuned = (model.ask(QUESTION, max_tokens=4, partial=True).text for model in models)
    assert plain != tuned


@pytest.mark.parametrize(
    ("peft", "remedy"), [(None, r"pip install '\.\[train\]'"), (True, "names no base model")]
)
def test_an_adapter_that_cannot_load_says_what_it_lacks(tmp_path, write, monkeypatch, peft, remedy):
    write("adapter_config.json", '{"base_model_name_or_path": null}')
    monkeypatch.setattr("storyeval.llm.backends.local.find_spec", lambda name: peft)
    with pytest.raises(InputError, match=remedy), open_session() as session:
        session.model(f"local:{tmp_path}").ask("Hello")
