"""Input handling of `load`: encodings, option validation and the report of sources."""

import logging

import pandas as pd
import pytest

from sensegraph import InputError, graphs, load

CAT_SENTENCE = "The cat caught a mouse."
BANK_SENTENCE = "We sat on the bank."


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32-le"])
@pytest.mark.parametrize("is_directory", [False, True])
def test_utf16_and_utf32_need_no_byte_order_mark(graph, write_file, encoding, is_directory):
    path = write_file([CAT_SENTENCE, BANK_SENTENCE], "corpus/a.txt", encoding)
    write_file(bytes(64), "corpus/zeros.bin")
    assert load(path.parent if is_directory else path, encoding=encoding, graph=graph).contexts == 2


def test_empty_sources_and_text_fields_are_reported(graph, write_file, caplog):
    table_path = write_file(["id,Review", f"1,{CAT_SENTENCE}"], "a.csv")
    empty_path = write_file('<doc id="1">\n</doc>\n')
    frame = pd.DataFrame({"Review": [CAT_SENTENCE, CAT_SENTENCE], "Reply": [BANK_SENTENCE, None]})
    with caplog.at_level(logging.INFO, "sensegraph"):
        report = load([table_path, empty_path], graph=graph)
    assert f"Found no text in {empty_path}" in caplog.text
    assert f"the field 'review' of {table_path}" in caplog.text
    assert report.empty_sources == [str(empty_path)]
    assert report.text_fields == {str(table_path): "review"}
    report = load(texts=frame, text_field="Reply", graph=graph)
    assert (report.new_contexts, report.text_fields) == (1, {"strings": "reply"})


@pytest.mark.parametrize(
    "options", [{"encoding": "utf-9"}, {"vocabulary": 2.5}, {"floor": "2"}, {"language": 5}], ids=str
)
def test_invalid_options_are_rejected_before_the_first_write(graph, options):
    with pytest.raises(InputError, match=next(iter(options))):
        load(texts=[CAT_SENTENCE], graph=graph, **options)
    assert graph not in [summary.name for summary in graphs()]
