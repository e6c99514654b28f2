"""Model directories as people save them, and damaged ones."""

import json
import struct
import subprocess
import sys

import numpy as np
import pytest
from safetensors.numpy import save_file
from support.checkpoints import ReferenceModel, save_checkpoint

from sensegraph.analysis.encoder.hub import resolve_model_name
from sensegraph.analysis.encoder.model import load_encoder
from sensegraph.analysis.encoder.targets import encode_states
from sensegraph.errors import InputError

pytestmark = pytest.mark.slow

WEIGHTS_NAME = "model.safetensors"


@pytest.fixture
def directory(tmp_path, monkeypatch):
    monkeypatch.setenv("SENSEGRAPH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "model"


def compute_states(directory):
    return encode_states(load_encoder(str(directory)), [("The Bank of the river", 4, 8)])


def test_truncated_encoder_needs_neither_the_top_layers_nor_the_head(directory):
    """The model has nine layers by its configuration, but weights for only the six that are kept."""
    tensors = save_checkpoint(directory, num_hidden_layers=9)
    tensors = {name: values for name, values in tensors.items() if name.startswith("bert.")}
    for index in range(2, 6):
        tensors |= {name.replace("layer.0.", f"layer.{index}."): values for name, values in tensors.items()}
    save_file(tensors, directory / WEIGHTS_NAME)
    encoder = load_encoder(str(directory), is_truncated=True)
    reference = ReferenceModel(directory)
    reference.config["num_hidden_layers"] = 6
    [(_, states)] = encoder.network.compute_states([[2, 7, 8, 3]])
    assert np.corrcoef(states.ravel(), reference.compute_states([2, 7, 8, 3]).ravel())[0, 1] > 0.99
    with pytest.raises(InputError, match="without its masked language modelling head"):
        load_encoder(str(directory))


def save_float16(tensors, directory):
    save_file({name: values.astype(np.float16) for name, values in tensors.items()}, directory / WEIGHTS_NAME)


def save_bfloat16(tensors, directory):
    header, data = {}, b""
    for name, values in tensors.items():
        start = len(data)
        data += values.view(np.uint16)[..., 1::2].tobytes()
        header[name] = {"dtype": "BF16", "shape": values.shape, "data_offsets": [start, len(data)]}
    header_bytes = json.dumps(header).encode()
    (directory / WEIGHTS_NAME).write_bytes(struct.pack("<Q", len(header_bytes)) + header_bytes + data)


def save_shards(tensors, directory):
    (directory / WEIGHTS_NAME).unlink()
    weight_map = {name: f"model-0000{i % 2 + 1}-of-00002.safetensors" for i, name in enumerate(tensors)}
    for file_name in set(weight_map.values()):
        save_file(
            {name: tensors[name] for name in tensors if weight_map[name] == file_name}, directory / file_name
        )
    (directory / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))


def save_legacy_names(tensors, directory):
    renamed = {
        name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta"): values
        for name, values in tensors.items()
    }
    save_file(renamed | {"bert.embeddings.position_ids": np.arange(128)[None]}, directory / WEIGHTS_NAME)


@pytest.mark.parametrize("save_variant", [save_float16, save_bfloat16, save_shards, save_legacy_names])
def test_storage_variant_gives_the_same_states(directory, tmp_path, save_variant):
    save_checkpoint(tmp_path / "original")
    save_variant(save_checkpoint(directory), directory)
    np.testing.assert_array_equal(compute_states(directory), compute_states(tmp_path / "original"))


def test_changed_tokenizer_option_is_applied(directory):
    unknown_id = 1
    save_checkpoint(directory)
    assert load_encoder(str(directory)).tokenizer.encode_texts(["Bank"]) != [[unknown_id]]
    (directory / "tokenizer_config.json").write_text('{"do_lower_case": false}')
    assert load_encoder(str(directory)).tokenizer.encode_texts(["Bank"]) == [[unknown_id]]


def test_model_is_converted_and_run_without_torch(directory):
    save_checkpoint(directory)
    script = (
        "import sys; sys.modules.update(torch=None, transformers=None);"
        "from sensegraph.analysis.encoder import model, targets;"
        "print(targets.encode_targets(model.load_encoder(sys.argv[1]), [('a bank', 2, 6)]).states.shape)"
    )
    assert subprocess.check_output([sys.executable, "-c", script, directory], text=True) == "(1, 32)\n"


@pytest.mark.parametrize(
    ("config_overrides", "message"),
    [
        ({"model_type": "modernbert"}, "architecture modernbert, which is not supported.* DistilBERT"),
        ({"model_type": "gpt2"}, "architecture gpt2"),
        ({"hidden_act": "relu"}, "activation relu"),
        ({"num_hidden_layers": 3}, "weights lack '2.q.weight'"),
    ],
)
def test_unsupported_config_is_rejected(directory, config_overrides, message):
    save_checkpoint(directory)
    config = json.loads((directory / "config.json").read_text())
    (directory / "config.json").write_text(json.dumps(config | config_overrides))
    with pytest.raises(InputError, match=message):
        load_encoder(str(directory))


@pytest.mark.parametrize("file_name", ["config.json", WEIGHTS_NAME, "tokenizer.json"])
def test_truncated_file_is_named(directory, file_name):
    save_checkpoint(directory, "xlm-roberta")
    (directory / file_name).write_bytes((directory / file_name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{file_name} is missing or damaged"):
        load_encoder(str(directory))


@pytest.mark.parametrize(
    ("file_name", "message"),
    [
        ("config.json", "config.json is missing"),
        ("model-00002-of-00002.safetensors", "00002.safetensors is missing"),
        ("model.safetensors.index.json", "has no safetensors weights"),
        ("vocab.txt", "has no tokenizer.json"),
    ],
)
def test_missing_file_is_named(directory, file_name, message):
    save_shards(save_checkpoint(directory), directory)
    (directory / file_name).unlink()
    with pytest.raises(InputError, match=message):
        load_encoder(str(directory))


def test_model_without_head_is_rejected(directory):
    tensors = save_checkpoint(directory)
    save_file({name: tensors[name] for name in tensors if name.startswith("bert.")}, directory / WEIGHTS_NAME)
    with pytest.raises(InputError, match="without its masked language modelling head"):
        load_encoder(str(directory))


def test_tokenizer_of_a_larger_model_is_rejected(directory):
    save_checkpoint(directory)
    (directory / "vocab.txt").write_text((directory / "vocab.txt").read_text() + "\nextra")
    with pytest.raises(InputError, match="Save the tokeniser"):
        load_encoder(str(directory))


def test_missing_directory_is_rejected(directory):
    with pytest.raises(InputError, match="is not a directory"):
        load_encoder(str(directory))


@pytest.mark.parametrize("model", ["model", "./model", "~/model"])
def test_model_directory_resolves_to_absolute_path(tmp_path, monkeypatch, model):
    (tmp_path / "model").mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    assert resolve_model_name(model) == str(tmp_path.resolve() / "model")


def test_hub_name_resolves_to_itself():
    assert resolve_model_name("organization/model") == "organization/model"
