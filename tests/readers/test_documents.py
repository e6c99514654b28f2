import gzip
import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from support.documents import create_docx, create_pdf, create_zip, lay_out_lines, serialize_docx

from sensegraph.errors import InputError
from sensegraph.loader.formats.text.hyphenation import join_hyphenated_words
from sensegraph.loader.io import limits
from sensegraph.loader.io.files import find_files
from sensegraph.loader.passages import read_passages

FIRST_LINES = [
    "The council met on Monday to discuss the bridge over the",
    "River Avon, which the spring floods had damaged for the",
]
LAST_LINES = ["third time in ten years and which many farmers need to", "reach the market."]
PARAGRAPH = " ".join(FIRST_LINES + LAST_LINES)


def read_texts(path, **options):
    return [passage.text for passage in read_passages(path, **options)]


def create_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def create_paragraph(*children):
    return f"<w:p>{''.join(children)}</w:p>"


def create_docx_from_xml(body):
    document = docx.Document()
    document.element.body[:0] = list(parse_xml(f"<w:body {nsdecls('w')}>{body}</w:body>"))
    return serialize_docx(document)


def read_zip_members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def create_encrypted_pdf():
    """The password check fails before any content is decrypted, so only the trailer needs to change."""
    encryption = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%b) /U (%b) >>" % (b"o" * 32, b"u" * 32)
    return create_pdf(lay_out_lines(["Secret."])).replace(b"trailer\n<<", b"trailer\n<< " + encryption)


def test_docx_has_paragraphs_cells_and_properties_but_no_page_header(write_file):
    document = docx.Document()
    document.core_properties.title, document.core_properties.author = "River report", "Ann Lee"
    document.sections[0].header.paragraphs[0].text = "Confidential"
    document.add_heading("Floods")
    merged_cell = (table := document.add_table(2, 2)).cell(0, 0).merge(table.cell(0, 1))
    merged_cell.text, table.cell(1, 1).text = "Merged cell.", "Last cell."
    document.add_paragraph("The bank\tbroke.")
    passages = list(read_passages(path := write_file(serialize_docx(document), "a.docx")))
    assert [passage.text for passage in passages] == [
        "Floods",
        "Merged cell.",
        "Last cell.",
        "The bank broke.",
    ]
    assert {passage.source for passage in passages} == {str(path)}
    assert passages[-1].metadata.items() >= {"title": "River report", "author": "Ann Lee"}.items()
    (whole_document,) = read_passages(path, context="document")
    assert all(whole_document.text.startswith(passage.text, passage.offset) for passage in passages)


DOCX_CASES = {
    "tracked_changes": (
        create_paragraph(
            create_run("A "),
            "<w:del><w:r><w:delText>red</w:delText></w:r></w:del>",
            f"<w:ins>{create_run('blue')}</w:ins>",
            f"<w:moveFrom>{create_run('old')}</w:moveFrom>",
            f"<w:moveTo>{create_run(' car.')}</w:moveTo>",
        ),
        ["A blue car."],
    ),
    "deleted_paragraph_mark": (
        create_paragraph("<w:pPr><w:rPr><w:del/></w:rPr></w:pPr>", create_run("One "))
        + create_paragraph(create_run("sentence.")),
        ["One sentence."],
    ),
    "field_and_link": (
        create_paragraph(
            "<w:r><w:instrText>HYPERLINK x</w:instrText></w:r>",
            f"<w:hyperlink>{create_run('Link.')}</w:hyperlink>",
        ),
        ["Link."],
    ),
    "hidden_text": (
        create_paragraph(create_run("Hidden", "<w:vanish/>"), create_run("Shown", '<w:vanish w:val="0"/>')),
        ["Shown"],
    ),
    "hyphens": (
        create_paragraph(
            create_run("gov"),
            "<w:r><w:softHyphen/></w:r>",
            create_run("ernment e"),
            "<w:r><w:noBreakHyphen/></w:r>",
            create_run("mail"),
        ),
        ["government e-mail"],
    ),
    "ruby": (
        create_paragraph(
            f"<w:r><w:ruby><w:rt>{create_run('ぎんこう')}</w:rt><w:rubyBase>{create_run('銀行')}</w:rubyBase></w:ruby></w:r>"
        ),
        ["銀行"],
    ),
    "text_box": (
        create_paragraph(
            create_run("Be"),
            f"<w:r><w:txbxContent>{create_paragraph(create_run('Box.'))}</w:txbxContent></w:r>",
            create_run("fore."),
        ),
        ["Before.", "Box."],
    ),
    "content_control": (
        f"<w:sdt><w:sdtContent>{create_paragraph(create_run('Inside.'))}</w:sdtContent></w:sdt>",
        ["Inside."],
    ),
    "table_of_contents": (
        create_paragraph('<w:pPr><w:pStyle w:val="TOC1"/></w:pPr>', create_run("Floods 3")),
        [],
    ),
}


@pytest.mark.parametrize(("body", "expected_texts"), DOCX_CASES.values(), ids=DOCX_CASES)
def test_docx_markup_is_read_as_displayed(write_file, body, expected_texts):
    assert read_texts(write_file(create_docx_from_xml(body), "a.docx")) == expected_texts


def test_docx_footnotes_follow_the_body(write_file):
    members = read_zip_members(create_docx("Body."))
    footnote = f"<w:footnote>{create_paragraph(create_run(' A note.'))}</w:footnote>"
    members["word/footnotes.xml"] = f"<w:footnotes {nsdecls('w')}>{footnote}</w:footnotes>"
    relationship = (
        b'<Relationship Id="n" Target="footnotes.xml" Type="x/relationships/footnotes"/></Relationships>'
    )
    name = "word/_rels/document.xml.rels"
    members[name] = members[name].replace(b"</Relationships>", relationship)
    assert read_texts(write_file(create_zip(members), "a.docx")) == ["Body.", "A note."]


@pytest.mark.parametrize("name", ["a.zip", "a", "a.docx.gz"])
def test_docx_is_recognized_by_content(write_file, name):
    data = create_docx("The bank.")
    assert read_texts(write_file(gzip.compress(data) if name.endswith(".gz") else data, name)) == [
        "The bank."
    ]


def test_invalid_docx_is_rejected(write_file):
    members = read_zip_members(create_docx("Body.")) | {"word/document.xml": "<w:document"}
    with pytest.raises(InputError, match=r"a\.docx is truncated or corrupt"):
        read_texts(write_file(create_zip(members), "a.docx"))


@pytest.mark.parametrize("name", ["word/document.xml", "xl/workbook.xml"])
def test_document_that_exceeds_the_expansion_limit_is_rejected(write_file, monkeypatch, name):
    monkeypatch.setattr(limits, "MIN_EXPANSION_LIMIT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expanded size is 2 MiB, and the limit is 1 MiB"):
        read_texts(write_file(create_zip({name: " " * (2 << 20)}), "document"))


@pytest.mark.parametrize("is_rotated", [False, True])
def test_pdf_sentence_continues_past_headers_page_numbers_and_footnotes(write_file, is_rotated):
    header = lay_out_lines(["Journal of Rivers"], top=770)
    first_page = header + lay_out_lines(["Floods"], top=730, font_size=16) + lay_out_lines(FIRST_LINES)
    first_page += lay_out_lines(["1 See the minutes."], top=90, font_size=7) + lay_out_lines(["1"], top=40)
    second_page = header + lay_out_lines([*LAST_LINES, "Nobody voted."]) + lay_out_lines(["- 2 -"], top=40)
    data = create_pdf(first_page, second_page, metadata={"Title": "Rivers"}, is_rotated=is_rotated)
    passages = list(read_passages(write_file(data, "a.pdf")))
    assert [passage.text for passage in passages] == [
        "Floods",
        PARAGRAPH,
        "1 See the minutes.",
        "Nobody voted.",
    ]
    assert passages[0].metadata["title"] == "Rivers"


def test_pdf_header_that_changes_is_recognized_by_its_page_number(write_file):
    first_page = lay_out_lines(["14 Ann Lee"], top=770) + lay_out_lines(FIRST_LINES)
    second_page = lay_out_lines(["Bridges and floods 15"], top=770) + lay_out_lines(LAST_LINES)
    assert read_texts(write_file(create_pdf(first_page, second_page), "a.pdf")) == [PARAGRAPH]


def test_pdf_sentence_continues_in_the_next_column(write_file):
    page = lay_out_lines(FIRST_LINES) + lay_out_lines(LAST_LINES, left=420)
    assert read_texts(write_file(create_pdf(page), "a.pdf")) == [PARAGRAPH]


def test_pdf_body_lines_that_recur_are_kept(write_file):
    pages = [lay_out_lines(["The dog barked.", f"It was day {day}.", "The cat slept."]) for day in (1, 2, 3)]
    text = " ".join(read_texts(write_file(create_pdf(*pages), "a.pdf")))
    assert (text.count("dog"), text.count("day"), text.count("cat")) == (3, 3, 3)


def test_pdf_dehyphenation_uses_document_spelling_with_dictionary_fallback(write_file):
    lines = [
        "The government and the co-op ﬁnd that the gov-",
        "ernment has no plans to support the new co-",
        "op, whose owners are said to be very well-",
        "known in this and every other neighbour-",
        "hood.",
    ]
    (text,) = read_texts(write_file(create_pdf(lay_out_lines(lines)), "a.pdf"))
    assert "find that the government has no plans to support the new co-op, whose" in text
    joined_text = join_hyphenated_words(text, "en").replace("\u2060", "")
    assert joined_text.endswith("well-known in this and every other neighbourhood.")


@pytest.mark.parametrize(
    ("create_data", "description"),
    [(lambda: create_pdf([]), "a PDF without a text layer"), (create_encrypted_pdf, "an encrypted PDF")],
)
def test_unreadable_pdf_is_rejected_by_name_and_skipped_in_a_directory(write_file, create_data, description):
    path = write_file(create_data(), "a.pdf")
    with pytest.raises(InputError, match=rf"a\.pdf is {description}"):
        read_texts(path)
    assert find_files([path.parent]) == ([], [(path, description)])


def test_invalid_pdf_is_rejected(write_file):
    with pytest.raises(InputError, match=r"a\.pdf is truncated or corrupt"):
        read_texts(write_file(b"%PDF-1.7 text", "a.pdf"))


@pytest.mark.parametrize("limit_name", ["MAX_PDF_PAGE_COUNT", "MAX_PDF_CHARS", "MAX_DOCUMENT_BYTES"])
def test_pdf_that_exceeds_a_limit_is_rejected(write_file, monkeypatch, limit_name):
    monkeypatch.setattr(limits, limit_name, 1)
    with pytest.raises(InputError, match=r"a\.pdf .* limit"):
        read_texts(write_file(create_pdf(lay_out_lines(FIRST_LINES), []), "a.pdf"))


def test_scanned_pages_among_text_pages_give_a_warning(write_file, caplog):
    path = write_file(create_pdf(lay_out_lines(FIRST_LINES + LAST_LINES), None, [], None), "a.pdf")
    assert read_texts(path) == [PARAGRAPH]
    assert "a.pdf: pages with an image but no text: 2 (2, 4)" in caplog.text
