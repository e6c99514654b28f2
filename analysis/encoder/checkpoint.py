"""The configuration, weights and tokeniser in a model's directory. No model code is ever executed."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import safetensors

from sensegraph.analysis.encoder.tokenizer_files import read_tokenizer_definition
from sensegraph.errors import InputError
lazy from sensegraph.analysis.encoder.subwords import SubwordTokenizer

type Weights = dict[str, NDArray[np.float32]]

ROBERTA_TYPES = ("roberta", "xlm-roberta", "camembert")
MODEL_HINT = (
    "Specify the hub name or the directory of a BERT, DistilBERT, RoBERTa, XLM-R or CamemBERT masked "
    "language model, such as distilbert/distilbert-base-uncased."
)
#: The files that a model may have besides its weights. A tokeniser needs one of `VOCABULARY_FILE_NAMES`.
VOCABULARY_FILE_NAMES = ("tokenizer.json", "vocab.txt", "vocab.json")
SHARD_INDEX_NAME = "model.safetensors.index.json"
SMALL_FILE_NAMES = (
    "config.json",
    "tokenizer_config.json",
    "merges.txt",
    SHARD_INDEX_NAME,
    *VOCABULARY_FILE_NAMES,
)

_MODEL_TYPES = ("bert", "distilbert", *ROBERTA_TYPES)
_MASK_TOKENS = ("[MASK]", "<mask>")
_FLOAT_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
# Applied in order, these give the tensors of every supported architecture the same names.
_TENSOR_NAME_RULES = [
    (r"^(bert|distilbert|roberta)\.", ""),
    (r"\.gamma$", ".weight"),
    (r"\.beta$", ".bias"),
    (r"^(encoder|transformer)\.layer\.", ""),
    (r"attention\.(?:self\.(q)uery|self\.(k)ey|self\.(v)alue|([qkv])_lin)", r"\1\2\3\4"),
    (r"attention\.(output\.dense|out_lin)", "projection"),
    (r"attention\.output\.LayerNorm|sa_layer_norm", "attention_norm"),
    (r"intermediate\.dense|ffn\.lin1", "expansion"),
    (r"output\.dense|ffn\.lin2", "contraction"),
    (r"output\.LayerNorm|output_layer_norm", "output_norm"),
    (r"^(cls\.predictions\.transform\.dense|vocab_transform|lm_head\.dense)", "head"),
    (r"^(cls\.predictions\.transform\.LayerNorm|vocab_layer_norm|lm_head\.layer_norm)", "head_norm"),
    (r"^(cls\.predictions\.decoder|vocab_projector|lm_head\.decoder)", "decoder"),
]


def read_config(model: str, directory: Path) -> dict[str, Any]:
    """Return the content of config.json. Raise InputError if CTranslate2 cannot run the architecture."""
    config = _read_json_object(model, directory / "config.json")
    if config.get("model_type") not in _MODEL_TYPES:
        raise InputError(
            f"The model {model!r} has the architecture {config.get('model_type')}, which is not supported. "
            f"{MODEL_HINT}"
        )
    activation = config.get("hidden_act", config.get("activation", "gelu"))
    position_type = config.get("position_embedding_type", "absolute")
    if (activation, position_type) != ("gelu", "absolute"):
        raise InputError(
            f"The model {model!r} has the activation {activation} and {position_type} positions, but only "
            f"gelu and absolute positions are supported. {MODEL_HINT}"
        )
    return config


def list_weight_files(model: str, directory: Path) -> list[Path]:
    """Return the paths that the weights must have: model.safetensors, or else the shards of the index."""
    path, index_path = directory / "model.safetensors", directory / SHARD_INDEX_NAME
    if path.is_file() or not index_path.is_file():
        return [path]
    shard_names = _read_json_object(model, index_path).get("weight_map", {}).values()
    return sorted({directory / Path(name).name for name in shard_names}) or [path]


def read_weights(model: str, directory: Path) -> Weights:
    """Return the floating-point tensors as float32, under names that do not depend on the architecture."""
    paths = list_weight_files(model, directory)
    if not any(path.is_file() for path in paths):
        raise InputError(
            f"The model {model!r} has no safetensors weights, and other formats can run code. Choose another "
            "--model or, if you trust this one, convert it with save_pretrained and pass that directory."
        )
    weights = {}
    for path in paths:
        try:
            # safetensors.numpy cannot read bfloat16.
            tensors = safetensors.deserialize(path.read_bytes())
        except (OSError, safetensors.SafetensorError) as error:
            raise _build_file_error(model, path, error) from error
        for name, tensor in tensors:
            for pattern, replacement in _TENSOR_NAME_RULES:
                name = re.sub(pattern, replacement, name)
            if tensor["dtype"] in _FLOAT_DTYPES:
                weights[name] = _convert_to_float32(tensor)
    return weights


def read_tokenizer(model: str, directory: Path) -> tuple[SubwordTokenizer, str]:
    """Return a tokeniser that has a mask token and a special token at each end of a text, and its JSON."""
    if path := next(filter(Path.is_file, (directory / name for name in VOCABULARY_FILE_NAMES)), None):
        try:
            definition = read_tokenizer_definition(path)
            tokenizer = SubwordTokenizer(definition)
        except Exception as error:  # The library raises no narrower type.
            raise _build_file_error(model, path, error) from error
        if find_mask_id(tokenizer) is not None and len(tokenizer.boundary_ids) == 2:
            return tokenizer, definition
    raise InputError(f"The model {model!r} has no tokenizer.json with a mask token. {MODEL_HINT}")


def find_mask_id(tokenizer: SubwordTokenizer) -> int | None:
    token_ids = map(tokenizer.find_token_id, _MASK_TOKENS)
    return next((token_id for token_id in token_ids if token_id is not None), None)


def _convert_to_float32(tensor: dict[str, Any]) -> NDArray[np.float32]:
    values = np.frombuffer(tensor["data"], _FLOAT_DTYPES[tensor["dtype"]]).reshape(tensor["shape"])
    if tensor["dtype"] == "BF16":  # It is the upper half of a float32.
        return (values.astype(np.uint32) << 16).view(np.float32)
    return values.astype(np.float32, copy=False)


def _read_json_object(model: str, path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise _build_file_error(model, path, error) from error


def _build_file_error(model: str, path: Path, error: Exception) -> InputError:
    cause = error.strerror if isinstance(error, OSError) else str(error)
    return InputError(
        f"The model {model!r} could not be loaded, because {path} is missing or damaged ({cause}). "
        "Download or save the model again, or choose another --model."
    )
