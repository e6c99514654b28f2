"""The files of a model, from a directory or from the Hugging Face hub."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

lazy import huggingface_hub
lazy from huggingface_hub import constants as hub_constants
lazy from huggingface_hub import errors as hub_errors
lazy from huggingface_hub.utils.tqdm import disable_progress_bars

from sensegraph.errors import InputError
from sensegraph.utils.progress import logger
lazy from sensegraph.analysis.encoder import checkpoint

ENGLISH_MODEL = "distilbert/distilbert-base-uncased"
BERT_BASE_MODEL = "google-bert/bert-base-uncased"
ROBERTA_BASE_MODEL = "FacebookAI/roberta-base"
MULTILINGUAL_MODEL = "FacebookAI/xlm-roberta-base"
PARAPHRASE_MODEL = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"

#: Stored vectors are valid only for the weights that produced them, so the default models never follow main.
PINNED_REVISIONS = {
    ENGLISH_MODEL: "12040accade4e8a0f71eabdb258fecc2e7e948be",
    MULTILINGUAL_MODEL: "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    BERT_BASE_MODEL: "86b5e0934494bd15c9632b12f734a8a67f723594",
    ROBERTA_BASE_MODEL: "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    PARAPHRASE_MODEL: "4328cf26390c98c5e3c738b4460a05b95f4911f5",
}

_MAX_TIMEOUT_SECONDS = 86_400


def get_default_model(language_code: str) -> str:
    return ENGLISH_MODEL if language_code == "en" else MULTILINGUAL_MODEL


def resolve_model_name(model: str) -> str:
    """Return the absolute path if `model` is a directory, and otherwise the hub name unchanged.

    The result is stored in the graph, so it must not depend on the working directory.
    """
    path = Path(model).expanduser() if model.startswith("~/") else Path(model)
    return str(path.resolve()) if path.is_dir() else model


def fetch_model_files(model: str) -> Path:
    """Return the directory of `model`. A hub model is downloaded, unless the hub's cache has it."""
    if Path(model).is_dir():
        return Path(model)
    if Path(model).is_absolute() or model.startswith((".", "~")):
        raise InputError(f"The model {model!r} is not a directory. {checkpoint.MODEL_HINT}")
    try:
        with _configure_hub_client():
            return _find_cached_files(model) or _download_files(model)
    except InputError:
        raise
    except Exception as error:  # The hub client has no narrower common exception type.
        raise InputError(
            f"The model {model!r} could not be downloaded: {_describe_download_error(error)}. Check the name "
            "and the network, or pass a directory as --model. To work without a model, induce senses with "
            "--method neighbourhoods, or run `jaist train` with --no-model."
        ) from error


@contextmanager
def _configure_hub_client() -> Iterator[None]:
    """Disable telemetry, and limit the timeout, since the HTTP client overflows above 24 days."""
    previous_settings = hub_constants.HF_HUB_DISABLE_TELEMETRY, hub_constants.HF_HUB_ETAG_TIMEOUT
    hub_constants.HF_HUB_DISABLE_TELEMETRY = True
    hub_constants.HF_HUB_ETAG_TIMEOUT = min(hub_constants.HF_HUB_ETAG_TIMEOUT, _MAX_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        hub_constants.HF_HUB_DISABLE_TELEMETRY, hub_constants.HF_HUB_ETAG_TIMEOUT = previous_settings


def _find_cached_files(model: str) -> Path | None:
    """Return the hub cache's directory of `model` if it is complete, without any request."""
    path = huggingface_hub.try_to_load_from_cache(model, "config.json", revision=PINNED_REVISIONS.get(model))
    if not isinstance(path, str):
        return None
    directory = Path(path).parent
    checkpoint.read_config(model, directory)
    has_tokenizer = any((directory / name).is_file() for name in checkpoint.VOCABULARY_FILE_NAMES)
    has_weights = all(map(Path.is_file, checkpoint.list_weight_files(model, directory)))
    return directory if has_tokenizer and has_weights else None


def _download_files(model: str) -> Path:
    """The small files come first, so that an unsupported model is rejected before its weights are fetched."""
    with disable_progress_bars():
        directory = Path(
            huggingface_hub.snapshot_download(
                model, revision=PINNED_REVISIONS.get(model), allow_patterns=list(checkpoint.SMALL_FILE_NAMES)
            )
        )
    checkpoint.read_config(model, directory)
    logger.info("Downloading %s. This happens once.", model)
    for path in checkpoint.list_weight_files(model, directory):
        with suppress(hub_errors.RemoteEntryNotFoundError):  # `read_weights` reports the missing file.
            # A snapshot's directory is named after its commit.
            huggingface_hub.hf_hub_download(model, path.name, revision=directory.name)
    return directory


def _describe_download_error(error: Exception) -> str:
    if hub_constants.is_offline_mode():
        return "it is not in the Hugging Face cache, and HF_HUB_OFFLINE is set"
    return str(error).strip().partition("\n")[0].rstrip(".")
