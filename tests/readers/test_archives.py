import gzip
import io
import json
import sys
import zipfile

import pytest
from support.documents import create_docx, create_pdf, create_tar, create_zip, lay_out_lines

from sensegraph.errors import InputError
from sensegraph.loader.io import limits
from sensegraph.loader.io.files import find_files
from sensegraph.loader.passages import read_passages

ARCHIVE_BUILDERS = pytest.mark.parametrize("create_archive", [create_zip, create_tar])
TWO_MEMBERS = {"a.txt": "First.", "b.txt": "Second."}


def read_texts(path, **options):
    return [passage.text for passage in read_passages(path, **options)]


@ARCHIVE_BUILDERS
def test_members_of_every_format_are_read(write_file, create_archive):
    members = {
        "./a.txt": "Plain.",
        "b/c.csv.gz": gzip.compress(b"id,text\n1,Row.\n"),
        "b/d.docx": create_docx("Word."),
        "b/e.pdf": create_pdf(lay_out_lines(["Page."])),
        "f.zip": create_zip({"é.txt": "Zipped."}),
        "g.tgz": create_tar({"h.txt": "Tarred."}, "gz"),
    }
    path = write_file(create_archive(members), "corpus")
    names = ["a.txt", "b/c.csv.gz", "b/d.docx", "b/e.pdf", "f.zip/é.txt", "g.tgz/h.txt"]
    assert [passage.source for passage in read_passages(path)] == [f"{path}/{name}" for name in names]
    assert read_texts(path) == ["Plain.", "Row.", "Word.", "Page.", "Zipped.", "Tarred."]


@pytest.mark.parametrize("compression", ["gz", "bz2", "xz", "zst"])
def test_compressed_tar_is_read(write_file, compression):
    assert read_texts(write_file(create_tar(TWO_MEMBERS, compression), "a.tar")) == ["First.", "Second."]


def test_zip_members_are_read_in_directory_order(write_file):
    members = {"b.txt": "Third.", "a.txt": "Second.", "a/z.txt": "First."}
    assert read_texts(write_file(create_zip(members), "a.zip")) == ["First.", "Second.", "Third."]


def test_concatenated_tar_archives_are_read_to_the_end(write_file):
    data = create_tar({"a.txt": "First."}) + create_tar({"b.txt": "Second."})
    assert read_texts(write_file(data, "a.tar")) == ["First.", "Second."]


def test_text_with_the_tar_signature_is_text(write_file):
    text = "a" * 255 + " mustard"
    assert read_texts(write_file(text)) == [text]


@ARCHIVE_BUILDERS
def test_skipped_members_are_reported_once_by_the_listing(write_file, caplog, create_archive):
    members = dict.fromkeys(["README.md", "__MACOSX/._a.txt", "__MACOSX/._b.txt", "drafts/x.txt"], "Skipped.")
    members |= {"metadata.csv": "file,title\na.txt,A day on the farm\n", "c.png": b"\x89PNG", **TWO_MEMBERS}
    path = write_file(create_archive(members), "corpus")
    listing = find_files([path], exclude=["drafts", "b.*"])
    assert listing.files == [path]
    assert sorted(member.name for member, _ in listing.skipped) == [
        "README.md",
        "__MACOSX",
        "b.txt",
        "c.png",
        "drafts",
        "metadata.csv",
    ]
    assert read_texts(path, exclude=["drafts", "b.*"]) == ["First."]
    assert caplog.messages == []


@ARCHIVE_BUILDERS
def test_archive_on_standard_input_is_read_and_reports_skipped_members(monkeypatch, caplog, create_archive):
    data = create_archive({"a.txt": "First.", "a.txt~": "Old."})
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert read_texts("-") == ["First."]
    assert caplog.messages == ["Skipped -/a.txt~: a backup file."]


def test_encrypted_zip_is_rejected_by_name_and_skipped_in_a_directory(write_file):
    data = bytearray(create_zip({"a.txt": "Secret."}))
    data[data.index(b"PK\x01\x02") + 8] |= 1  # The encryption flag.
    path = write_file(bytes(data), "a.zip")
    with pytest.raises(InputError, match=r"a\.txt: encrypted"):
        find_files([path])
    assert find_files([path.parent]).skipped[0] == (path / "a.txt", "encrypted")


@ARCHIVE_BUILDERS
def test_error_names_the_member(write_file, create_archive):
    with pytest.raises(InputError, match=r"corpus/b\.txt is not valid utf-8"):
        read_texts(write_file(create_archive({"b.txt": b"caf\xe9"}), "corpus"))


CORRUPT_ARCHIVES = {
    "zip_truncated": create_zip(TWO_MEMBERS)[:-30],
    "zip_checksum": create_zip(TWO_MEMBERS, zipfile.ZIP_STORED).replace(b"First", b"Frist"),
    "tar_in_member": create_tar(TWO_MEMBERS)[:515],
    "tar_between_members": create_tar(TWO_MEMBERS)[:1024],
    "tar_in_header": create_tar(TWO_MEMBERS)[:1100],
    "tar_invalid_header": create_tar(TWO_MEMBERS).replace(b"b.txt", b"c.txt"),
    "tar_gzip_trailer": create_tar(TWO_MEMBERS, "gz")[:-4],
}


@pytest.mark.parametrize("name", CORRUPT_ARCHIVES)
def test_corrupt_archive_is_rejected(write_file, name):
    with pytest.raises(InputError, match="truncated or corrupt"):
        read_texts(write_file(CORRUPT_ARCHIVES[name], name))


def test_tar_with_two_versions_of_a_member_is_rejected(write_file):
    with pytest.raises(InputError, match=r"several versions of a\.txt"):
        read_texts(write_file(create_tar({"a.txt": "Old.", "./a.txt": "New."}), "a.tar"))


@pytest.mark.parametrize(
    "create_data",
    [
        lambda text: create_zip({"a.txt": text}),
        lambda text: create_tar({"a.txt": text}, "xz"),
        lambda text: create_zip({"a.zip": create_zip({"a.txt": text})}),
        lambda text: create_zip({"a.txt.gz": gzip.compress(text.encode())}),
    ],
    ids=["zip", "tar", "nested", "compressed_member"],
)
def test_archive_that_exceeds_the_expansion_limit_is_rejected(write_file, monkeypatch, create_data):
    monkeypatch.setattr(limits, "MIN_EXPANSION_LIMIT_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands to more than 1 MiB"):
        read_texts(write_file(create_data("a" * (2 << 20)), "corpus"))


@ARCHIVE_BUILDERS
def test_archive_with_too_many_members_is_rejected_by_the_listing(write_file, monkeypatch, create_archive):
    monkeypatch.setattr(limits, "MAX_ARCHIVE_MEMBER_COUNT", 1)
    with pytest.raises(InputError, match="limit of 1 members"):
        find_files([write_file(create_archive(TWO_MEMBERS), "corpus")])


@ARCHIVE_BUILDERS
def test_archive_nested_too_deeply_is_rejected(write_file, create_archive):
    data = b"Text."
    for _ in range(limits.MAX_ARCHIVE_DEPTH):
        data = create_archive({"inner": data})
    assert read_texts(write_file(data)) == ["Text."]
    with pytest.raises(InputError, match="nested archives"):
        read_texts(write_file(create_archive({"inner": data})))


def test_tag_reads_documents_in_an_archive(run_command, synthetic_graph, write_file):
    members = {"a.docx": create_docx("The mouse ate cheese."), "LICENSE": "Copy this."}
    path = write_file(create_zip(members), "a.zip")
    result = run_command("tag", path, "--format", "jsonl", "--graph", synthetic_graph)
    (context,) = map(json.loads, result.stdout.splitlines())
    assert (context["source"], context["text"]) == (f"{path}/a.docx", "The mouse ate cheese.")
