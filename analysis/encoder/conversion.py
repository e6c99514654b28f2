"""Conversion of a BERT-style checkpoint to a CTranslate2 model and NumPy arrays, without torch."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import regex
from numpy.typing import NDArray
lazy from ctranslate2.specs import common_spec, transformer_spec

from sensegraph.analysis.encoder.checkpoint import (
    MODEL_HINT,
    ROBERTA_TYPES,
    Weights,
    find_mask_id,
    read_config,
    read_tokenizer,
    read_weights,
)
from sensegraph.analysis.encoder.subwords import SubwordTokenizer
from sensegraph.errors import InputError

_STATIC_DIMENSION = 192
_MIN_POSITION_COUNT = 512
# The top layers of a deep model specialise in its training objective, and separate senses less well.
# Stored JAIST models depend on both values.
_TRUNCATED_LAYER_PROPORTION = 2 / 3
_MAX_SHALLOW_LAYER_COUNT = 6
_WORD_PATTERN = regex.compile(r"\p{L}[\p{L}\p{M}]+")
# These scripts have no spaces between words, so any token may be a word, even a single character.
_UNSPACED_WORD_PATTERN = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]+"
)


def convert_model(model: str, source_directory: Path, output_directory: Path, is_truncated: bool) -> None:
    """Write the network, the tokeniser and the output layer of `model`. Raise InputError if unsupported.

    If `is_truncated`, the top layers and the output layer are omitted, so the checkpoint needs no head.
    """
    config = read_config(model, source_directory)
    weights = read_weights(model, source_directory)
    tokenizer, tokenizer_definition = read_tokenizer(model, source_directory)
    if not is_truncated and "head.weight" not in weights:
        raise InputError(
            f"The model {model!r} was saved without its masked language modelling head. {MODEL_HINT}"
        )
    try:
        _check_vocabulary_size(model, tokenizer, weights)
        _write_network(_build_spec(config, weights, is_truncated), output_directory)
        words_by_id = _find_whole_words(tokenizer)
        np.save(output_directory / "word_ids.npy", np.array(list(words_by_id)))
        if not is_truncated:
            _write_output_layer(words_by_id, weights, output_directory)
    except KeyError as error:
        raise InputError(
            f"The model {model!r} could not be loaded, because its config.json or its weights lack {error}. "
            "Download or save the model again, or choose another --model."
        ) from error
    (output_directory / "tokenizer.json").write_text(tokenizer_definition, "utf-8")
    first_id, last_id = tokenizer.boundary_ids
    special_ids = {"first": first_id, "last": last_id, "mask": find_mask_id(tokenizer)}
    (output_directory / "special_ids.json").write_text(json.dumps(special_ids), "utf-8")


def _check_vocabulary_size(model: str, tokenizer: SubwordTokenizer, weights: Weights) -> None:
    embedding_count = len(weights["embeddings.word_embeddings.weight"])
    if tokenizer.vocabulary_size > embedding_count:
        raise InputError(
            f"The tokeniser of the model {model!r} has {tokenizer.vocabulary_size:,} tokens, but its "
            f"weights have {embedding_count:,} embeddings. Save the tokeniser that it was trained with."
        )


def _write_network(spec: Any, output_directory: Path) -> None:
    spec.validate()
    spec.optimize(quantization="int8")
    spec.save(str(output_directory))


def _write_output_layer(words_by_id: dict[int, str], weights: Weights, output_directory: Path) -> None:
    """Write the head with its rows for whole words, and the reduced input embeddings."""
    word_vectors = weights.get("decoder.weight", weights["embeddings.word_embeddings.weight"])
    np.save(output_directory / "word_vectors.npy", word_vectors[list(words_by_id)])
    piece_vectors = _reduce_embeddings(weights["embeddings.word_embeddings.weight"], list(words_by_id))
    np.save(output_directory / "piece_vectors.npy", piece_vectors.astype(np.float16))
    np.savez(
        output_directory / "head.npz",
        weight=weights["head.weight"],
        bias=weights["head.bias"],
        norm_weight=weights["head_norm.weight"],
        norm_bias=weights["head_norm.bias"],
    )
    (output_directory / "words.json").write_text(json.dumps(list(words_by_id.values())), "utf-8")


def _build_spec(config: dict[str, Any], weights: Weights, is_truncated: bool) -> Any:
    layer_count = config.get("num_hidden_layers") or config["n_layers"]
    if is_truncated and layer_count > _MAX_SHALLOW_LAYER_COUNT:
        layer_count = round(layer_count * _TRUNCATED_LAYER_PROPORTION)
    encoder = transformer_spec.TransformerEncoderSpec(
        num_layers=layer_count,
        num_heads=config.get("num_attention_heads") or config["n_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    # The quantiser scales in place, and the output layer may share this tensor.
    encoder.embeddings[0].weight = weights["embeddings.word_embeddings.weight"].copy()
    encoder.position_encodings.encodings = _build_position_encodings(config, weights)
    _set_norm(encoder.layernorm_embedding, weights, "embeddings.LayerNorm")
    for index, layer in enumerate(encoder.layer):
        _set_linear(layer.self_attention.linear[0], weights, f"{index}.q", f"{index}.k", f"{index}.v")
        _set_linear(layer.self_attention.linear[1], weights, f"{index}.projection")
        _set_norm(layer.self_attention.layer_norm, weights, f"{index}.attention_norm")
        _set_linear(layer.ffn.linear_0, weights, f"{index}.expansion")
        _set_linear(layer.ffn.linear_1, weights, f"{index}.contraction")
        _set_norm(layer.ffn.layer_norm, weights, f"{index}.output_norm")
    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config.get("layer_norm_eps", 1e-12)
    # The network receives ids, so its own vocabulary is a placeholder.
    spec.register_vocabulary(list(map(str, range(len(encoder.embeddings[0].weight)))))
    spec.config.unk_token = "0"
    return spec


def _build_position_encodings(config: dict[str, Any], weights: Weights) -> NDArray[np.float32]:
    """Every input is one segment, so the embedding of token type 0 is a constant that can be added here."""
    first_position = config.get("pad_token_id", 1) + 1 if config["model_type"] in ROBERTA_TYPES else 0
    encodings = weights["embeddings.position_embeddings.weight"][first_position:]
    type_embeddings = weights.get("embeddings.token_type_embeddings.weight")
    encodings = encodings if type_embeddings is None else encodings + type_embeddings[0]
    # A model with few positions repeats its last one, so that a long sequence does not fail.
    return np.pad(encodings, ((0, max(_MIN_POSITION_COUNT - len(encodings), 0)), (0, 0)), "edge")


def _set_linear(spec: Any, weights: Weights, *names: str) -> None:
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    spec.bias = np.concatenate([weights[f"{name}.bias"] for name in names])


def _set_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma = weights[f"{name}.weight"]
    spec.beta = weights[f"{name}.bias"]


def _reduce_embeddings(embeddings: NDArray[np.float32], word_ids: list[int]) -> NDArray[np.float32]:
    """Project on the principal axes of the whole words, padded with zeros for a narrow model."""
    mean = embeddings[word_ids].mean(axis=0)
    axes = np.linalg.eigh(np.cov(embeddings[word_ids], rowvar=False))[1][:, ::-1][:, :_STATIC_DIMENSION]
    axes *= np.sign(axes.sum(axis=0))  # An eigenvector's sign depends on the LAPACK build.
    return np.pad(
        (embeddings - mean) @ axes.astype(np.float32), ((0, 0), (0, _STATIC_DIMENSION - axes.shape[1]))
    )


def _find_whole_words(tokenizer: SubwordTokenizer) -> dict[int, str]:
    """Map the id of each subword token that can be a complete word to its text."""
    token_ids = range(tokenizer.vocabulary_size)
    # Word-start markers differ between tokenisers, but all decode to a space after another token.
    [prefix_ids] = tokenizer.encode_texts(["a"])
    prefix = tokenizer.decode_ids(prefix_ids)
    token_texts = (
        tokenizer.decode_ids([*prefix_ids, token_id]).removeprefix(prefix) for token_id in token_ids
    )
    return {
        token_id: text.strip()
        for token_id, text in zip(token_ids, token_texts, strict=True)
        if (text.startswith(" ") and _WORD_PATTERN.fullmatch(text[1:]))
        or _UNSPACED_WORD_PATTERN.fullmatch(text.strip())
    }
