"""The export of a glossary as DMLex, XLSX and HTML."""

import json
import zipfile

import pytest
from lxml import html
from python_calamine import CalamineWorkbook
from support import corpora, snapshots

import sensegraph
from sensegraph.core.occurrences import format_occurrence_id
from sensegraph.editing.corrections_table import read_corrections
from sensegraph.errors import InputError

NAME = "=1+1 <b>x</b>"
DEFINITION = '<script>alert("x")</script> & more'


@pytest.fixture(scope="module")
def edited_graph(server, records):
    """A graph in which bank is approved, and its first sense has NAME and DEFINITION."""
    name = snapshots.generate_graph_name()
    sensegraph.induce(texts=records, method="neighbourhoods", graph=name)
    label = sensegraph.senses("bank", graph=name).senses[0].label
    sensegraph.edit_rename(label, NAME, graph=name)
    sensegraph.edit_define(label, DEFINITION, graph=name)
    sensegraph.edit_approve("bank", graph=name)
    yield name
    sensegraph.drop(graph=name)


def read_sheets(path):
    workbook = CalamineWorkbook.from_path(path)
    sheets = {
        name: workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in workbook.sheet_names
    }
    return {name: [dict(zip(rows[0], row, strict=True)) for row in rows[1:]] for name, rows in sheets.items()}


def test_dmlex_has_the_edits_and_only_references_that_resolve(edited_graph, tmp_path):
    words = ["mouse", "mice", "bank", *corpora.NOUNS_BY_TOPIC["rivers"].split()]
    report = sensegraph.export(tmp_path / "glossary.json", words=words, graph=edited_graph)
    resource = json.loads((tmp_path / "glossary.json").read_text("utf-8"))
    assert [
        entry["headword"] for entry in resource["entries"] if entry["partsOfSpeech"] == ["noun"]
    ] == sorted(set(words) - {"mice"})
    bank = resource["entries"][0]
    assert (resource["langCode"], bank["labels"]) == ("en", ["approved"])
    assert (bank["senses"][0]["indicator"], bank["senses"][0]["definitions"]) == (
        NAME,
        [{"text": DEFINITION}],
    )
    examples = [example for sense in bank["senses"] for example in sense["examples"]]
    assert {example["text"][slice(*example["headwordMarkers"][0].values())] for example in examples} == {
        "bank"
    }
    ids = [sense["id"] for entry in resource["entries"] for sense in entry["senses"]]
    assert len(set(ids)) == len(ids) == report.rows
    assert {member["ref"] for relation in resource["relations"] for member in relation["members"]} <= set(ids)


def test_html_has_the_approved_words_as_text_and_loads_nothing(edited_graph, run_command, tmp_path):
    assert run_command("export", tmp_path / "glossary.html", "--graph", edited_graph).status == 0
    page = html.parse(tmp_path / "glossary.html")
    assert [text.strip() for text in page.xpath("//h2/text()")] == ["bank"]
    assert page.xpath("//h3/text()")[0].strip() == NAME
    assert page.xpath("//p[@class='definition']/text()") == [DEFINITION]
    assert page.xpath("//script | //link | //*[@src] | //a[not(starts-with(@href, '#'))]") == []


def test_a_workbook_has_only_text_cells(edited_graph, tmp_path):
    path = tmp_path / "glossary.xlsx"
    sensegraph.export(path, words="bank, mouse", lines=30, graph=edited_graph)
    sheets = read_sheets(path)
    assert (sheets["Senses"][0]["name"], sheets["Senses"][0]["definition"]) == (NAME, DEFINITION)
    assert [line["word"] for line in sheets["Lines"]] == ["bank"] * 30 + ["mouse"] * 30
    assert {line["party"] for line in sheets["Lines"]} == {"Red", "Blue", "=1+1"}
    assert {line["metadata.word"] for line in sheets["Lines"]} == {"<r><t>x</t></r>"}
    assert {row["label"] for row in sheets["Collocations"]} == {row["label"] for row in sheets["Senses"]}
    with zipfile.ZipFile(path) as archive:
        assert not any(b"<f>" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    ("file_name", "options", "message"),
    [
        ("out.html", {}, "no approved word.*--words"),
        ("out.csv", {"words": "bank"}, "--words does not apply to the format csv"),
        ("out.json", {"words": " , "}, "names no word"),
        ("out.xlsx", {"words": "bank", "lines": 0}, "--lines is 0"),
    ],
)
def test_an_unusable_option_is_an_error_and_writes_nothing(
    record_graph, tmp_path, file_name, options, message
):
    with pytest.raises(InputError, match=message):
        sensegraph.export(tmp_path / file_name, graph=record_graph, **options)
    assert list(tmp_path.iterdir()) == []


def test_edit_import_reads_the_lines_of_a_workbook(edited_graph, tmp_path):
    path = tmp_path / "glossary.xlsx"
    sensegraph.export(path, word="mouse", lines=10, graph=edited_graph)
    corrections = read_corrections(path, "utf-8")
    assert [(format_occurrence_id(item.occurrence_id), item.sense) for item in corrections] == [
        (line["occurrence"], line["sense"]) for line in read_sheets(path)["Lines"]
    ]
