import io

import pytest
import xlsxwriter
from support.documents import create_docx, create_tar, create_zip

from sensegraph.errors import InputError
from sensegraph.loader.io.files import find_data_files, find_files
from sensegraph.loader.passages import read_passages

OLE_HEADER = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504)


def create_xlsx(*rows):
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as workbook:
        sheet = workbook.add_worksheet()
        for index, row in enumerate(rows):
            sheet.write_row(index, 0, row)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        *(
            (name, "documentation")
            for name in ("README", "ReadMe.md", "README.de.txt", "00README.txt", "CITATION.cff")
        ),
        *((name, "a licence file") for name in ("LICENSE", "licence.txt", "LICENSE-MIT", "COPYING.LESSER")),
        *((name, "a backup file") for name in ("a.txt~", "a.txt.bak", "a.orig", "#a#")),
        ("~$a.docx", "a lock or temporary file"),
        ("Thumbs.db", "a system file"),
        ("page.css", "a style sheet, script or SVG image"),
    ],
)
def test_auxiliary_file_is_skipped_unless_named(write_file, tmp_path, name, reason):
    path = write_file("Text.", name)
    assert find_files([tmp_path]) == ([], [(path, reason)])
    assert find_files([tmp_path, path], exclude=["*"]) == ([path], [])


@pytest.mark.parametrize(
    "name",
    [
        "readme_culture_essay.txt",
        "license_plates.txt",
        "LICENSE_PLATES.TXT",
        "licence_2019.txt",
        "changes.txt",
        "#1.txt",
        "license/a.txt",
    ],
)
def test_text_with_a_similar_name_is_listed(write_file, tmp_path, name):
    path = write_file("Text.", name)
    assert find_files([tmp_path]) == ([path], [])


@pytest.mark.parametrize(
    ("glob", "expected_stems"),
    [
        ("*.md", "ac"),
        ("drafts", "a"),
        ("drafts/", "a"),
        ("a.txt/", "abc"),
        ("./drafts/b.md", "ac"),
        ("drafts/**/*.md", "ac"),
        ("**/c*", "ab"),
        ("c[1].txt", "ab"),
        ("corpus/drafts/*", "a"),
        ("corpus*", "abc"),
    ],
)
def test_exclude_matches_names_and_relative_paths(write_file, tmp_path, monkeypatch, glob, expected_stems):
    for name in ("a.txt", "drafts/b.md", "drafts/old/c[1].txt"):
        write_file("Text.", f"corpus/{name}")
    monkeypatch.chdir(tmp_path)
    files, skipped = find_files(["corpus"], exclude=[glob])
    assert "".join(path.name[0] for path in files) == expected_stems
    assert all(reason == f"matches --exclude {glob}" for _, reason in skipped)


TABLE_CASES = {
    "metadata.csv": ("file,title\n1.txt,A long day on the farm\n", True),
    "index.tsv": ("Document\tYear\n1\t1990\n2\t1991\n", True),
    "sources.csv": ("source;title\ntexts/1.txt;A long day on the farm\n", True),
    "list.jsonl": ('{"path": "1.txt", "year": 1990}\n', True),
    "years.json": ('{"1.txt": {"year": 1990}, "2.txt": {"year": 1991}}', True),
    "overview.xlsx": (create_xlsx(["File name", "Year"], ["1.txt", 1990]), True),
    "answers.xlsx": (create_xlsx(["id", "text"], [1, "The bank was closed."]), False),
    "meta.csv": ("file,text\n1.txt,The bank was closed.\n", False),
    "comments.csv": ("id,comment\n1,The bank was closed today.\n2,It was.\n", False),
    "lines.csv": ("file,line\n1.txt,The bank was closed.\n1.txt,It was.\n1.txt,Yes.\n", False),
}


@pytest.mark.parametrize("name", TABLE_CASES)
def test_table_is_skipped_only_if_it_describes_other_files(write_file, tmp_path, name):
    content, is_skipped = TABLE_CASES[name]
    write_file("Text.", "texts/1.txt")
    write_file("Text.", "texts/2.txt")
    path = write_file(content, name)
    files, skipped = find_files([tmp_path])
    assert (path not in files) == is_skipped
    assert ["--metadata" in reason for _, reason in skipped] == [True] * is_skipped
    assert path in find_files([tmp_path, path]).files


@pytest.mark.parametrize("create_archive", [create_zip, create_tar])
def test_workbook_in_an_archive_is_read_after_it_is_sampled(write_file, create_archive):
    path = write_file(create_archive({"a.xlsx": create_xlsx(["id", "text"], [1, "The bank."])}))
    assert [passage.text for passage in read_passages(path)] == ["The bank."]


UNSUPPORTED_FILES = {
    "a.doc": (OLE_HEADER, "Word 97"),
    "a.xls": (OLE_HEADER, "Excel 97"),
    "a.docx": (OLE_HEADER + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
    "a.odt": (create_zip({"mimetype": "application/vnd.oasis.opendocument.text"}, 0), "ODT"),
    "a.epub": (create_zip({"META-INF/container.xml": "<container/>"}), "EPUB"),
    "slides.zip": (create_zip({"ppt/presentation.xml": "<p/>", "[Content_Types].xml": ""}), "PPTX"),
    "a.7z": (b"7z\xbc\xaf\x27\x1c", "7z"),
    "a.rar": (b"Rar!\x1a\x07\x01", "RAR"),
    "a.gif": (b"GIF89a\x10\0\x10\0", "GIF"),
}


@pytest.mark.parametrize("name", UNSUPPORTED_FILES)
def test_unsupported_format_is_named_in_the_error_and_the_report(write_file, tmp_path, name):
    content, format_name = UNSUPPORTED_FILES[name]
    path = write_file(content, name)
    with pytest.raises(InputError, match=f"{name} is .*{format_name}"):
        find_files([path])
    with pytest.raises(InputError, match=f"{name} is .*{format_name}"):
        list(read_passages(path))
    ((_, reason),) = find_files([tmp_path]).skipped
    assert format_name in reason


def test_data_directory_has_no_name_rules_documents_or_archives(write_file, tmp_path):
    expected_files = [write_file("license.n 1 a", name) for name in ("license.txt", "notice.key")]
    write_file(b"%PDF-1.7 text", "plot.pdf")
    write_file(create_docx("Text."), "guide.docx")
    write_file(create_zip({"a.txt": "Text."})[:-9], "download.zip")
    write_file(create_tar({"a.txt": "Text."}, "gz"), "download.tgz")
    assert find_data_files([tmp_path]) == expected_files
