"""HTML, TEI, subtitles, WikiExtractor's markup, and the formats that are rejected."""

import gzip
import io
import sys

import pytest

from sensegraph.errors import InputError
from sensegraph.loader.formats.markup.html_charset import find_html_encoding
from sensegraph.loader.passages import read_passages

PAGE = """<!-- saved -->
<!DOCTYPE html>
<html lang="en"><head><title>Mice &amp; men</title><style>p { margin: auto }</style>
<link rel="canonical" href="https://example.org/mice"><meta name="Author" content="Ann Lee">
<script type="application/ld+json">{"datePublished": "2020-05-01"}</script></head>
<body class="has-sidebar"><header>Site name</header><nav>Home</nav>
<div id="menu"><a href="/a">About</a> | <a href="/b">Contact</a></div>
<form><article><header><h1>Mice</h1></header>
<p>The caf&eacute; cat <b>c</b>aught
a <a href="/m">mouse</a>.<sup><a href="#1">[1]</a></sup><script>var x;</script> It ran.
<p hidden>Loading<div class="menu">Fish&nbsp;and chips</div></article></form>
<footer>Copyright</footer></body></html>
"""
TEI = """<?xml version="1.0"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0" xml:id="t1"><teiHeader><fileDesc><titleStmt><title>Tales</title>
<author><forename>Ann</forename><surname>Lee</surname></author></titleStmt><publicationStmt><date>2020</date>
</publicationStmt><sourceDesc><bibl><date when="1851">MDCCCLI</date></bibl></sourceDesc></fileDesc>
</teiHeader><text><body><p>The <choice><sic>kat</sic> <corr>cat</corr></choice><note><p>A pet.</p></note>
<del>ate</del><add>caught</add> a mou-
<pb break="no"/><fw>Page 2</fw><lb break="no"/>se.</p>
<lg><l>We <app><rdg>lay</rdg><lem>sat</lem></app></l> <l>on the<lb/>bank.</l></lg></body></text></TEI>
"""
SRT = """1
00:00:01,000 --> 00:00:03,000
{\\an8}The cat caught

2
00:00:03,000 --> 00:00:05,000
a mouse in the barn.

3
00:00:05,500 --> 00:00:08,000
- <i>We sat there in
1984</i>
"""
WEBVTT = """WEBVTT
Kind: captions

NOTE a remark
in two lines

intro
00:01.000 --> 00:03.000 align:start
<v Ann>Fish &amp; <00:02.000><c>chips</c>
"""
VERTICAL = '<doc id="1">\n<s>\nMice\tNNS\tmouse\nran\tVBD\trun\n</s>\n</doc>\n'
UNSUPPORTED_FILES = [
    (".rtf", "{\\rtf1\\ansi The cat.\\par}", "RTF"),
    (".eml", "From: Ann <ann@example.org>\nSubject: Mice\n\nThe cat.\n", "e-mail message"),
    (".mbox", "From ann@example.org Fri Jul  8 12:08:34 2011\nSubject: Mice\n\nThe cat.\n", "mbox"),
    (".tex", "% A draft\n\\documentclass{article}\n\\begin{document}\nThe cat.\n", "LaTeX"),
    (".fodt", '<?xml version="1.0"?>\n<office:document a="b"><p>The cat.</p></office:document>', "ODF"),
    (".xml", '<mediawiki version="0.11">\n<page><text>The cat.</text></page></mediawiki>', "MediaWiki"),
    (".xml", "<books>\n<book><name>The cat</name></book>\n</books>\n", "is XML"),
    (".wiki", "The '''cat''' caught a [[mouse]] in a [[barn|shed]].\n", "wikitext"),
]


def list_texts(path, context=None):
    return [passage.text for passage in read_passages(path, context=context)]


@pytest.fixture(params=["suffix", "no suffix", "text suffix", "compressed", "standard input"])
def input_writer(request, write_file, monkeypatch):
    """A function that supplies a text in one of the ways that a user can, and returns the path."""

    def write_input(text, suffix):
        if request.param == "standard input":
            monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
            return "-"
        if request.param == "compressed":
            return write_file(gzip.compress(text.replace("\n", "\r\n").encode()), f"input{suffix}.gz")
        return write_file(text, "input" + {"suffix": suffix, "text suffix": ".txt"}.get(request.param, ""))

    return write_input


@pytest.mark.parametrize(
    ("suffix", "content", "expected"),
    [
        (".html", PAGE, ["Mice", "The café cat caught a mouse. It ran.", "Fish and chips"]),
        (".html", "<p>The cat.</p><p>A dog.</p>", ["The cat.", "A dog."]),
        (".xml", TEI, ["The cat caught a mouse.", "We sat\non the bank."]),
        (".srt", SRT, ["The cat caught\na mouse in the barn.", "We sat there in 1984"]),
        (".vtt", WEBVTT, ["Fish & chips"]),
        (".vert", VERTICAL, ["Mice ran"]),
        (".vrt", "The\tDT\tthe\nmice\tNNS\tmouse\nran\tVBD\trun\n", ["The mice ran"]),
        (".pos", "The/DT mice/NNS ran/VBD\n", ["The mice ran"]),
    ],
    ids=["page", "fragment", "tei", "srt", "webvtt", "vertical", "treetagger", "word-tag"],
)
def test_markup_is_removed_from_text(input_writer, suffix, content, expected):
    assert list_texts(input_writer(content, suffix)) == expected


@pytest.mark.parametrize(("suffix", "content", "format_name"), UNSUPPORTED_FILES)
def test_unsupported_format_is_rejected_by_name(input_writer, suffix, content, format_name):
    with pytest.raises(InputError, match=format_name):
        list_texts(input_writer(content, suffix))


@pytest.mark.parametrize(
    "text",
    [
        "<Ann> is the cat in?\n<Bob> no\n",
        "<3 for cats, and 2 < 3.\n",
        "Use <p> and </p> around a paragraph.\n",
        "https://example.org/a/b and/or his/her page\n",
        "and/or his/her either/or\n",
        "1\nWe met at 10:30 --> 11:00.\n",
        "From: the manager\nTo: all staff\n\nThe bank is shut.\n",
        "From 9:30 to 10:30 we sat.\nDate: unknown\n",
        "% of cats is high.\n",
        "# Mice\n\nA [mouse](https://example.org) is *small*.<br>\n",
        "cat\nmouse\nbank\n",
    ],
)
def test_prose_with_markup_characters_is_plain_text(input_writer, text):
    assert " ".join(list_texts(input_writer(text, ".md"))).split() == text.split()


def test_html_head_becomes_metadata(write_file):
    passage = next(read_passages(write_file(PAGE, "a.html")))
    assert (passage.date, passage.is_record) == ("2020-05-01", False)
    assert dict(passage.metadata) == {
        "title": "Mice & men",
        "url": "https://example.org/mice",
        "date": "2020-05-01",
        "author": "Ann Lee",
        "language": "en",
    }


@pytest.mark.parametrize(
    "markup",
    [
        "<nav><a href=/>Home</a><p>The cat.</p>",
        "<body><p>A dog.</p></body></html><p>The cat.</p>",
        "<head><title>Pets</title><p>The cat.",
        "<noscript><p>The cat.</p></noscript>",
        "<p>" + "<font>" * 500 + "A dog.<p>The cat.",
        "<html><p>A dog.</p></html>\n<html><title>Pets</title><p>The cat.</p></html>",
    ],
    ids=["unclosed nav", "after end", "unclosed head", "noscript", "nested", "concatenated"],
)
def test_body_text_of_a_malformed_page_is_kept(write_file, markup):
    assert list_texts(write_file(markup, "a.html"))[-1] == "The cat."


@pytest.mark.parametrize(
    ("prefix", "expected"),
    [
        (b'<!DOCTYPE html><meta charset="Shift_JIS">', "cp932"),
        (b'<html><META http-equiv="Content-Type" content="text/html; charset=ISO-8859-1">', "cp1252"),
        (b'<html><!-- <meta charset="koi8-r"> --><meta charset=utf-8>', "utf-8"),
        (b'<meta charset="unknown">', None),
        (b'Write <meta charset="koi8-r">.', None),
    ],
)
def test_find_html_encoding_returns_the_declared_charset(prefix, expected):
    assert find_html_encoding(prefix) == expected


def test_tei_header_is_metadata_and_offsets_index_the_extracted_text(write_file):
    path = write_file(TEI, "a.xml")
    _, passage = read_passages(path)
    assert (passage.id, passage.is_record, passage.date) == ("t1", True, "1851")
    assert dict(passage.metadata) == {"id": "t1", "title": "Tales", "author": "Ann Lee", "date": "1851"}
    (document,) = list_texts(path, "document")
    assert document[passage.offset :] == passage.text
    assert list_texts(path, "line")[1:] == ["We sat", "on the bank."]


def test_members_of_a_tei_corpus_inherit_its_header(write_file):
    header = "<teiHeader><titleStmt>{}</titleStmt></teiHeader>".format
    members = [f"<TEI>{header(f'<title>{title}</title>')}<text>Text.</text></TEI>" for title in "AB"]
    corpus = f"<teiCorpus>{header('<title>All</title><author>Ann</author>')}{''.join(members)}</teiCorpus>"
    assert [dict(passage.metadata) for passage in read_passages(write_file(corpus), context="document")] == [
        {"title": "A", "author": "Ann"},
        {"title": "B", "author": "Ann"},
    ]


def test_tei_words_keep_their_lemmas_and_tags(write_file):
    words = '<w lemma="mouse" pos="NNS">Mice</w><w lemma="run" pos="VBD">ran</w><pc>.</pc> <w>Yes</w>!'
    first, second = read_passages(write_file(f"<TEI><text><p>{words}</p></text></TEI>", "a.xml"))
    assert (first.text, second.text) == ("Mice ran.", "Yes!")
    assert [token[:4] for token in first.tokens[:2]] == [(0, 4, "mouse", "NOUN"), (5, 8, "run", "VERB")]


@pytest.mark.parametrize(("context", "expected_count"), [("line", 3), ("paragraph", 1), ("document", 1)])
def test_context_unit_determines_subtitle_passage_count(write_file, context, expected_count):
    assert len(list_texts(write_file(SRT, "a.srt"), context)) == expected_count


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("AT&amp;T &amp;amp; the bank&lt;br&gt; gave way.", "AT&T & the bank gave way."),
        ('&lt;templatestyles src="Box/styles.css" /&gt;Cold.', "Cold."),
        ('The <a href="Fresh%20water">water</a>s.<br>It is formula_1 deep.', "The waters. It is deep."),
        ('Cold.<ref name="a">Lee 2020</ref> __NOTOC__', "Cold."),
        ("Section::::History.", "History."),
        ("If p<0.1 or <M> & R&D use a_b&copy=1", "If p<0.1 or <M> & R&D use a_b&copy=1"),
    ],
)
def test_wikiextractor_markup_is_removed(write_file, line, expected):
    path = write_file(f'<doc id="1" url="u" title="A &amp; B">\n{line}\nEnd.\n</doc>\n')
    first, last = read_passages(path)
    assert (first.text, last.offset) == (expected, len(line) + 1)
    assert (dict(last.metadata), last.is_record) == ({"id": "1", "url": "u", "title": "A & B"}, True)


def test_page_is_decoded_with_its_declared_charset(write_file):
    path = write_file('<html><meta charset="iso-8859-1"><p>The “café”.', "a.html", "cp1252")
    assert list_texts(path) == ["The “café”."]
