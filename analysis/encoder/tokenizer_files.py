"""The tokenizer.json of a model. Older models have only a vocabulary, from which one is built."""

import json
from pathlib import Path
from typing import Any

_BERT_SPECIAL_TOKENS = ("[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]")
_ROBERTA_SPECIAL_TOKENS = ("<s>", "</s>", "<pad>", "<unk>", "<mask>")


def read_tokenizer_definition(path: Path) -> str:
    """`path` is a tokenizer.json, BERT's vocab.txt, or RoBERTa's vocab.json beside its merges.txt."""
    if path.name == "tokenizer.json":
        definition = json.loads(path.read_bytes())
    else:
        definition = _define_word_pieces(path) if path.name == "vocab.txt" else _define_byte_pairs(path)
    return json.dumps(definition | {"padding": None, "truncation": None})


def _define_word_pieces(path: Path) -> dict[str, Any]:
    vocabulary = {
        token: index for index, token in enumerate(path.read_text("utf-8").rstrip("\n").split("\n"))
    }
    options_path = path.with_name("tokenizer_config.json")
    options = json.loads(options_path.read_bytes()) if options_path.is_file() else {}
    return _define_special_tokens(vocabulary, _BERT_SPECIAL_TOKENS) | {
        "normalizer": {
            "type": "BertNormalizer",
            "clean_text": True,
            "handle_chinese_chars": options.get("tokenize_chinese_chars", True),
            "strip_accents": options.get("strip_accents"),
            "lowercase": options.get("do_lower_case", True),
        },
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
        "model": {
            "type": "WordPiece",
            "vocab": vocabulary,
            "unk_token": "[UNK]",
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
    }


def _define_byte_pairs(path: Path) -> dict[str, Any]:
    vocabulary = json.loads(path.read_bytes())
    lines = path.with_name("merges.txt").read_text("utf-8").split("\n")
    merges = [line.split(" ") for line in lines if line and not line.startswith("#version")]
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    return _define_special_tokens(vocabulary, _ROBERTA_SPECIAL_TOKENS) | {
        "normalizer": None,
        "pre_tokenizer": byte_level,
        "decoder": byte_level,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": merges},
    }


def _define_special_tokens(vocabulary: dict[str, int], tokens: tuple[str, ...]) -> dict[str, Any]:
    """The first two `tokens` begin and end each text."""
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    first, last = ([token, vocabulary[token]] for token in tokens[:2])
    return {
        "version": "1.0",
        "added_tokens": [
            {"id": vocabulary[token], "content": token} | flags for token in tokens if token in vocabulary
        ],
        "post_processor": {"type": "BertProcessing", "cls": first, "sep": last},
    }
