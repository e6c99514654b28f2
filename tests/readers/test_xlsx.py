import datetime

import pytest
import xlsxwriter

from sensegraph.errors import InputError
from sensegraph.loader.datasets.dictionaries import read_inventory
from sensegraph.loader.datasets.file_metadata import read_file_metadata
from sensegraph.loader.datasets.instances import read_instances
from sensegraph.loader.datasets.word_lists import read_targets
from sensegraph.loader.passages import read_passages

FIRST_TEXT = "The bank is shut."
SECOND_TEXT = "We sat on the bank."


@pytest.fixture
def write_workbook(tmp_path):
    def write_sheets(edit_sheet=None, **rows_by_sheet):
        path = tmp_path / "a.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "dd/mm/yy"}) as workbook:
            for name, rows in rows_by_sheet.items():
                sheet = workbook.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
            if edit_sheet:
                edit_sheet(sheet)
        return path

    return write_sheets


def read_texts(path, **options):
    return [(passage.id, passage.text) for passage in read_passages(path, **options)]


@pytest.mark.parametrize("margin", [[], [None]])
def test_title_empty_rows_and_repeated_header_are_skipped(write_workbook, margin):
    header = ["Genre", "Text"]
    rows = [[], ["Survey of banks"], [], header, ["news", FIRST_TEXT], [], header, [None, SECOND_TEXT]]
    path = write_workbook(Data=[margin + row for row in rows], Empty=[])
    assert read_texts(path) == [("5", FIRST_TEXT), ("8", SECOND_TEXT)]


@pytest.mark.parametrize("header", [[], [["Answer"]]])
def test_single_column_needs_no_known_header(write_workbook, header):
    path = write_workbook(Data=[*header, [FIRST_TEXT], [SECOND_TEXT]])
    assert [text for _, text in read_texts(path)] == [FIRST_TEXT, SECOND_TEXT]


def test_cells_are_converted_to_strings(write_workbook):
    def write_formulas(sheet):
        sheet.write_formula("F2", "=A2*2", None, 14)
        sheet.write_formula("G2", "=1/0", None, "#DIV/0!")

    header = ["id", "text", "date", "score", "checked", "double", "error", "code"]
    row = [7, FIRST_TEXT, datetime.date(1990, 5, 3), 0.1 + 0.7, True, None, None, "007"]
    (passage,) = read_passages(write_workbook(write_formulas, Data=[header, row]))
    assert (passage.id, passage.date, passage.is_record) == ("7", "1990-05-03", True)
    expected_metadata = {"score": "0.8", "checked": "true", "double": "14", "code": "007"}
    assert passage.metadata == {"id": "7", "date": "1990-05-03", **expected_metadata}


def test_merged_cell_applies_to_its_rows_but_text_is_not_repeated(write_workbook):
    def merge_cells(sheet):
        sheet.merge_range("A2:A4", "news")
        sheet.merge_range("B2:B3", FIRST_TEXT)
        sheet.write_column("B4", [SECOND_TEXT, "A third bank."])

    passages = read_passages(write_workbook(merge_cells, Data=[["genre", "text"]]))
    expected_records = [("news", FIRST_TEXT), ("news", SECOND_TEXT), ("", "A third bank.")]
    assert [(passage.genre, passage.text) for passage in passages] == expected_records


def test_every_sheet_with_the_text_column_is_read(write_workbook, caplog):
    path = write_workbook(
        Notes=[["Collected in spring by the team."]],
        News=[["text"], [FIRST_TEXT]],
        Blogs=[["year", "Text"], [1990, SECOND_TEXT]],
    )
    assert [(passage.id, passage.date, passage.metadata) for passage in read_passages(path)] == [
        ("News!2", "", {"sheet": "News"}),
        ("Blogs!2", "1990", {"year": "1990", "sheet": "Blogs"}),
    ]
    assert "sheets without the column 'text' are not read: Notes" in caplog.text


def test_sheets_with_different_columns_need_a_text_field(write_workbook):
    path = write_workbook(One=[["id", "answer"], [1, FIRST_TEXT]], Two=[["id", "reply"], [2, SECOND_TEXT]])
    with pytest.raises(InputError, match=r"'One' has id, answer; 'Two' has id, reply.*--text-field"):
        read_texts(path)
    assert read_texts(path, text_field="Reply") == [("2", SECOND_TEXT)]


def test_hidden_sheet_is_reported(write_workbook, caplog):
    path = write_workbook(lambda sheet: sheet.hide(), New=[["text"], [FIRST_TEXT]], Old=[["text"], ["Old."]])
    assert read_texts(path) == [("2", FIRST_TEXT)]
    assert "hidden sheets are not read: Old" in caplog.text


def test_sheet_with_an_oversized_range_is_rejected(write_workbook):
    path = write_workbook(lambda sheet: sheet.write("XFD1048576", "x"), Data=[["text"], [FIRST_TEXT]])
    with pytest.raises(InputError, match="distant cells"):
        read_texts(path)


def test_inventory_error_names_sheet_and_row(write_workbook):
    header = ["lemma", "sense", "definition"]
    nouns = [header, ["bank", 1, "A firm"]]
    assert [sense.sense for sense in read_inventory(write_workbook(Nouns=nouns))] == ["1"]
    with pytest.raises(InputError, match="row Verbs!2: the sense is empty"):
        read_inventory(write_workbook(Nouns=nouns, Verbs=[header, ["run", None, "To move"]]))


def test_test_set_and_targets_are_read(write_workbook):
    path = write_workbook(
        Data=[["id", "lemma", "pos", "start", "end", "text"], [1, "bank", "n", 4, 8, FIRST_TEXT]]
    )
    (instance,) = read_instances([path])
    assert (instance.id, instance.word, instance.target.start) == ("1", "bank.n", 4)
    assert read_targets([path]) == [("bank", "n")]


def test_file_metadata_is_read(write_workbook):
    rows = [["Catalogue"], ["File", "Date"], [7, datetime.datetime(1990, 5, 3, 10, 15)]]
    path = write_workbook(Notes=[["Compiled in spring."]], Files=rows)
    assert read_file_metadata(path, "utf-8", ["/x/007.txt"]) == {"/x/007.txt": {"date": "1990-05-03"}}
