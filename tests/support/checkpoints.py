"""Small random checkpoints in the layout of transformers, and a slow, obvious forward pass over one."""

import json
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file, save_file
from scipy.special import erf, softmax

from sensegraph.analysis.encoder.tokenizer_files import read_tokenizer_definition

TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
TRAINING_TEXT = "they fished from the bank of the river . banks lend money and it rained on a machine"
DIMENSION = 32
ROBERTA_SPECIAL_TOKENS = ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]


class Layout(NamedTuple):
    """The tensor names of an architecture. `layer` lists a block's modules in the order of their use."""

    prefix: str
    layer_prefix: str
    layer: tuple[str, ...]
    head: tuple[str, str]


BERT_LAYER = (
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "output.dense", "output.LayerNorm"),
)
DISTILBERT_LAYER = (
    *(f"attention.{name}_lin" for name in ("q", "k", "v", "out")),
    *("sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"),
)
BERT_HEAD = ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm")
ROBERTA_LAYOUT = Layout("roberta", "encoder", BERT_LAYER, ("lm_head.dense", "lm_head.layer_norm"))
LAYOUTS = {
    "bert": Layout("bert", "encoder", BERT_LAYER, BERT_HEAD),
    "distilbert": Layout(
        "distilbert", "transformer", DISTILBERT_LAYER, ("vocab_transform", "vocab_layer_norm")
    ),
    "roberta": ROBERTA_LAYOUT,
    "xlm-roberta": ROBERTA_LAYOUT,
    "camembert": ROBERTA_LAYOUT,
}


def save_checkpoint(directory, model_type="bert", **config_overrides):
    """Write a model with two layers, and return its tensors. All values are exact in bfloat16."""
    directory.mkdir(exist_ok=True)
    if model_type == "distilbert":
        config = {"n_layers": 2, "n_heads": 2, "activation": "gelu"}
    else:
        config = {"num_hidden_layers": 2, "num_attention_heads": 2, "layer_norm_eps": 1e-5, "pad_token_id": 1}
    (directory / "config.json").write_text(json.dumps(config | {"model_type": model_type} | config_overrides))
    tensors = generate_tensors(model_type, save_tokenizer(directory, model_type))
    save_file(tensors, directory / "model.safetensors")
    return tensors


def save_tokenizer(directory, model_type):
    """Write vocab.txt, vocab.json or tokenizer.json, depending on the type. Return the vocabulary size."""
    if model_type in ("bert", "distilbert"):
        tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "##s", *sorted(set(TRAINING_TEXT.split()))]
        (directory / "vocab.txt").write_text("\n".join(tokens))
        return len(tokens)
    marker = "Ġ" if model_type == "roberta" else "▁"
    words = [marker + word for word in TRAINING_TEXT.split()]
    merges = list(dict.fromkeys((word[:end], word[end]) for word in words for end in range(1, len(word))))
    # A byte-level vocabulary maps the 256 bytes to these characters.
    characters = [*map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)]), "▁"]
    tokens = [*ROBERTA_SPECIAL_TOKENS, *characters, *map("".join, merges)]
    vocabulary = {token: index for index, token in enumerate(tokens)}
    (directory / "vocab.json").write_text(json.dumps(vocabulary))
    (directory / "merges.txt").write_text("".join(f"{left} {right}\n" for left, right in merges), "utf-8")
    if model_type != "roberta":
        metaspace = {"type": "Metaspace", "replacement": marker, "prepend_scheme": "always", "split": True}
        definition = json.loads(read_tokenizer_definition(directory / "vocab.json"))
        definition["model"]["unk_token"] = "<unk>"
        (directory / "tokenizer.json").write_text(
            json.dumps(definition | {"pre_tokenizer": metaspace, "decoder": metaspace})
        )
    return len(tokens)


def generate_tensors(model_type, vocabulary_size):
    layout = LAYOUTS[model_type]
    rng = np.random.default_rng(0)
    row_counts = {"word": vocabulary_size, "position": 128} | (
        {} if model_type == "distilbert" else {"token_type": 2}
    )
    tensors = {
        f"{layout.prefix}.embeddings.{name}_embeddings.weight": rng.normal(size=(row_count, DIMENSION))
        for name, row_count in row_counts.items()
    }
    layer_modules = [
        f"{layout.prefix}.{layout.layer_prefix}.layer.{i}.{name}" for i in (0, 1) for name in layout.layer
    ]
    for module in [f"{layout.prefix}.embeddings.LayerNorm", *layer_modules, *layout.head]:
        is_norm = module.lower().endswith("norm")
        tensors[f"{module}.weight"] = rng.normal(is_norm, 0.2, (DIMENSION,) * (1 if is_norm else 2))
        tensors[f"{module}.bias"] = rng.normal(0, 0.2, DIMENSION)
    return {name: (np.round(values * 32) / 32).astype(np.float32) for name, values in tensors.items()}


class ReferenceModel:
    """The forward pass of a checkpoint on one sequence, without quantisation."""

    def __init__(self, directory):
        self.config = json.loads((directory / "config.json").read_text())
        self.layout = LAYOUTS[self.config["model_type"]]
        self.tensors = load_file(directory / "model.safetensors")
        self.word_embeddings = self.tensors[f"{self.layout.prefix}.embeddings.word_embeddings.weight"]

    def compute_states(self, token_ids):
        prefix = self.layout.prefix
        positions = np.arange(len(token_ids)) + (
            self.config["pad_token_id"] + 1 if prefix == "roberta" else 0
        )
        states = (
            self.word_embeddings[token_ids]
            + self.tensors[f"{prefix}.embeddings.position_embeddings.weight"][positions]
        )
        if prefix != "distilbert":
            states += self.tensors[f"{prefix}.embeddings.token_type_embeddings.weight"][0]
        states = self.normalize(f"{prefix}.embeddings.LayerNorm", states)
        for index in range(self.config.get("n_layers") or self.config["num_hidden_layers"]):
            query, key, value, projection, attention_norm, expansion, contraction, output_norm = (
                f"{prefix}.{self.layout.layer_prefix}.layer.{index}.{name}" for name in self.layout.layer
            )
            attended = self.attend(*(self.project(name, states) for name in (query, key, value)))
            states = self.normalize(attention_norm, states + self.project(projection, attended))
            expanded = apply_gelu(self.project(expansion, states))
            states = self.normalize(output_norm, states + self.project(contraction, expanded))
        return states

    def compute_logits(self, states):
        """Return the logits of all tokens, without the output bias."""
        dense, norm = self.layout.head
        return self.normalize(norm, apply_gelu(self.project(dense, states))) @ self.word_embeddings.T

    def attend(self, *queries_keys_values):
        head_count = self.config.get("n_heads") or self.config["num_attention_heads"]
        heads = zip(*(np.split(values, head_count, axis=1) for values in queries_keys_values), strict=True)
        return np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])

    def project(self, module, states):
        return states @ self.tensors[f"{module}.weight"].T + self.tensors[f"{module}.bias"]

    def normalize(self, module, states):
        variances = states.var(axis=-1, keepdims=True) + self.config.get("layer_norm_eps", 1e-12)
        normalized = (states - states.mean(axis=-1, keepdims=True)) / np.sqrt(variances)
        return normalized * self.tensors[f"{module}.weight"] + self.tensors[f"{module}.bias"]


def apply_gelu(values):
    return values * (1 + erf(values / 2**0.5)) / 2
