"""From a request to tokens and from tokens to a reply, for a model in this process."""

from typing import Any

from storyeval.llm.exchange import Form, Reply, Request, TokenOdds
from storyeval.llm.outcomes import CallFailed
from storyeval.llm.replies import without_thinking

FILLED_FORM = "forced choices"

_ALTERNATIVES = 20


def encode(tokenizer: Any, request: Request) -> list[int]:
    if not tokenizer.chat_template:
        return list(tokenizer(f"{request.text}\n\n", split_special_tokens=True)["input_ids"])
    messages = [dict(message) for message in request.messages]
    # A story that spells out the end-of-turn token must not end the turn.
    markers = {token.content for token in tokenizer.added_tokens_decoder.values() if token.special}
    for message in messages:
        for marker in sorted(markers):
            message["content"] = message["content"].replace(marker, f"{marker[0]} {marker[1:]}")
    return list(tokenizer(_as_chat(tokenizer, messages), add_special_tokens=False)["input_ids"])


def _as_chat(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    from jinja2 import TemplateError

    try:
        text = tokenizer.apply_chat_template(messages, add_generation_prompt=True, tokenize=False)
    except TemplateError as error:
        if [message["role"] for message in messages[:2]] != ["system", "user"]:
            raise CallFailed(f"the model's chat template refuses it: {error}") from None
        # Some templates have no system role, so its text opens the user's turn.
        opening = "\n\n".join(message["content"] for message in messages[:2])
        return _as_chat(tokenizer, [{"role": "user", "content": opening}, *messages[2:]])
    return str(text)


def generate(tokenizer: Any, model: Any, prompt: list[int], request: Request, most: int) -> Reply:
    import torch

    sampling = {"do_sample": True, "temperature": float(request.temperature)}
    known = vars(model.generation_config)
    extras = {name: value for name, value in request.parameters.items() if name in known}
    ids = torch.tensor([prompt], device=model.device)
    with torch.random.fork_rng():
        torch.manual_seed(int(request.id[:7], 16))
        output = model.generate(
            ids,
            attention_mask=torch.ones_like(ids),
            max_new_tokens=most,
            pad_token_id=tokenizer.eos_token_id,
            return_dict_in_generate=True,
            output_logits=request.logprobs,
            **(sampling if request.temperature else {"do_sample": False}) | extras,
        )
    written = output.sequences[0, len(prompt) :].tolist()
    odds: list[TokenOdds] = []
    for token, logits in zip(written, output.logits or (), strict=False):
        best = logits[0].float().log_softmax(-1).topk(_ALTERNATIVES)
        others = [tokenizer.decode([other]) for other in best.indices.tolist()]
        odds.append(
            (tokenizer.decode([token]), dict(zip(others, best.values.tolist(), strict=True)))
        )
    ends = model.generation_config.eos_token_id
    finished = len(written) < most or written[-1] in (ends if isinstance(ends, list) else [ends])
    text = without_thinking(tokenizer.decode(written, skip_special_tokens=True))
    dropped = [f"no {name}" for name in request.parameters if name not in known]
    return Reply(text, len(prompt), len(written), finished, odds, dropped)


def fill_in(tokenizer: Any, model: Any, prompt: list[int], form: Form) -> Reply:
    """Write the form's fixed texts, and at each list of options the likeliest one."""
    import torch

    unread, written = list(prompt), 0
    memory: dict[str, Any] = {}
    pieces: list[TokenOdds] = []

    def next_odds() -> Any:
        ids = torch.tensor([unread], device=model.device)
        output = model(ids, use_cache=True, logits_to_keep=1, **memory)
        # transformers renamed it within version 5.
        key = "cache" if "cache" in output else "past_key_values"
        memory[key] = output[key]
        unread.clear()
        return output.logits[0, -1].float().log_softmax(-1)

    for part in form:
        options = [part] if isinstance(part, str) else part
        rest = {option: tokenizer.encode(option, add_special_tokens=False) for option in options}
        first_odds: dict[str, float] = {}
        while len(rest) > 1:
            odds = next_odds()
            scores = {option: float(odds[ids[0]]) for option, ids in rest.items() if ids}
            if not first_odds and len({ids[0] for ids in rest.values()}) == len(rest):
                first_odds = scores
            token = rest[max(scores, key=scores.__getitem__)][0]
            rest = {option: ids[1:] for option, ids in rest.items() if ids[:1] == [token]}
            unread.append(token)
            written += 1
        ((chosen, ids),) = rest.items()
        unread += ids
        written += len(ids)
        pieces.append((chosen, first_odds))
    text = "".join(piece for piece, _ in pieces)
    return Reply(text, len(prompt), written, logprobs=pieces, changes=[FILLED_FORM])
