"""Converts a SmolLM model from Hugging Face to the GGUF file that llama.cpp serves."""

import json
from pathlib import Path

import gguf
from huggingface_hub import snapshot_download
from safetensors import safe_open
from transformers import AutoConfig, AutoTokenizer

_PRE_TOKENIZERS = {"llama": "smollm", "smollm3": "smaug-bpe"}


def convert(name, out):
    folder = Path(snapshot_download(name, allow_patterns=["model*.safetensors", "tokenizer.json"]))
    config = AutoConfig.from_pretrained(name)
    writer = gguf.GGUFWriter(out, config.model_type, use_temp_file=True)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_block_count(config.num_hidden_layers)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[config.model_type])
    _add_tokenizer(writer, AutoTokenizer.from_pretrained(name), folder)
    _add_weights(writer, config, folder)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_tokenizer(writer, tokenizer, folder):
    ids = range(len(tokenizer))
    special = {number for number, token in tokenizer.added_tokens_decoder.items() if token.special}
    kinds = gguf.TokenType
    merges = json.loads((folder / "tokenizer.json").read_bytes())["model"]["merges"]
    writer.add_tokenizer_model("gpt2")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    writer.add_token_types([kinds.CONTROL if number in special else kinds.NORMAL for number in ids])
    writer.add_token_merges([pair if isinstance(pair, str) else " ".join(pair) for pair in merges])
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)


def _add_weights(writer, config, folder):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    heads = {"q_proj": config.num_attention_heads, "k_proj": config.num_key_value_heads}
    for file in sorted(folder.glob("*.safetensors")):
        with safe_open(file, "pt") as tensors:
            for key in tensors.keys():  # noqa: SIM118
                weights = tensors.get_tensor(key)
                if count := heads.get(key.split(".")[-2]):
                    # llama.cpp rotates neighbouring dimensions, and transformers a head's halves.
                    halves = weights.reshape(count, 2, -1, weights.shape[1])
                    weights = halves.swapaxes(1, 2).reshape(weights.shape)
                weights = weights.half() if weights.ndim > 1 else weights.float()
                writer.add_tensor(names.get_name(key, try_suffixes=(".weight",)), weights.numpy())
