"""Reading test sets: their instances and, separately, their gold senses."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from sensegraph.core.records import Instance, Key
from sensegraph.errors import InputError
from sensegraph.loader.datasets.senseval_tags import drop_proper_name_tag
from sensegraph.loader.formats.annotated.annotations import AnnotatedText, LabeledInstance
from sensegraph.loader.formats.annotated.instance_tables import read_annotated_table
from sensegraph.loader.formats.annotated.instance_xml import read_annotated_xml
from sensegraph.loader.formats.detect import RECORD_FORMATS, detect_format
from sensegraph.loader.formats.tables.records import RecordTable
from sensegraph.loader.io.files import TextFile, find_data_files, open_text
from sensegraph.utils.files import PathLike

_FORMAT_HINT = (
    "A test set is SemEval or Senseval XML, or JSON Lines, CSV or TSV with the fields lemma and text."
)


def read_instances(paths: Iterable[PathLike], encoding: str = "utf-8") -> Iterator[Instance]:
    """Stream the instances in files and directories. A directory's keys and inventories are skipped."""
    sources: dict[tuple[str, str], str] = {}
    for instance, _ in _read_labeled_instances(paths, encoding, require_text=True):
        qualified_id = (instance.word, instance.id)  # A key has one line for each word and id.
        if qualified_id in sources:
            file_names = " and ".join(dict.fromkeys([sources[qualified_id], instance.source]))
            raise InputError(
                f"{file_names}: two instances of {instance.word} have the id {instance.id!r}. "
                "Make the ids unique, or omit them."
            )
        sources[qualified_id] = instance.source
        yield instance


def read_instance_senses(paths: Iterable[PathLike], encoding: str = "utf-8") -> Key:
    """Read the gold senses in test sets, each with weight 1. Instances without a sense are omitted."""
    paths = list(paths)
    key = _build_key(_read_labeled_instances(paths, encoding, require_text=False))
    if not key:
        raise InputError(
            f"No instance in {', '.join(map(str, paths))} has a sense. "
            "Add a 'sense' field, or specify a key file with --gold."
        )
    return key


def read_file_senses(file: TextFile) -> Key:
    """Like `read_instance_senses`, for one open file. The key is empty if the file contains no senses."""
    instance_counts: Counter[str] = Counter()
    annotated_texts = _read_annotated_texts(file, require_text=False, is_in_directory=False)
    return _build_key(
        pair
        for annotated_text in annotated_texts
        for pair in annotated_text.create_instances(file.name, instance_counts)
    )


def _build_key(labeled_instances: Iterable[LabeledInstance]) -> Key:
    key: Key = {}
    for instance, senses in labeled_instances:
        if senses:
            labels = drop_proper_name_tag([(sense, 1.0) for sense in senses])
            key.setdefault(instance.word, {}).setdefault(instance.id, labels)
    return key


def _read_labeled_instances(
    paths: Iterable[PathLike], encoding: str, *, require_text: bool
) -> Iterator[LabeledInstance]:
    input_paths = [Path(path) for path in paths]
    instance_counts: Counter[str] = Counter()
    for path in find_data_files(input_paths, encoding):
        with open_text(path, encoding) as file:
            annotated_texts = _read_annotated_texts(
                file, require_text=require_text, is_in_directory=path not in input_paths
            )
            for annotated_text in annotated_texts:
                yield from annotated_text.create_instances(file.name, instance_counts)
    if not instance_counts:
        raise InputError(f"There are no instances in {', '.join(map(str, input_paths))}. {_FORMAT_HINT}")


def _read_annotated_texts(
    file: TextFile, *, require_text: bool, is_in_directory: bool
) -> Iterable[AnnotatedText]:
    """A file that is not a test set is an error, unless it was found by listing a directory."""
    file_format = detect_format(file)
    if file_format == "xml":
        return read_annotated_xml(file)
    if file_format in RECORD_FORMATS:
        table = RecordTable(file)
        if not table.sample or (is_in_directory and not _has_instance_columns(table)):
            return ()
        return read_annotated_table(table, require_text=require_text)
    if is_in_directory:
        return ()
    raise InputError(f"{file.name} is not a test set. {_FORMAT_HINT}")


def _has_instance_columns(table: RecordTable) -> bool:
    """A table with definitions and no text is an inventory."""
    if table.find_column("text"):
        return True
    return bool(table.find_column("lemma")) and not table.find_column("definition")
