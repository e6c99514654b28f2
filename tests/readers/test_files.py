from compression import bz2, gzip, lzma, zstd
from pathlib import Path

import pytest

from sensegraph.errors import InputError
from sensegraph.loader.io.files import find_files
from sensegraph.loader.passages import read_passages

COMPRESSION_MODULES = {"gz": gzip, "bz2": bz2, "xz": lzma, "zst": zstd}


def create_compressed_csv(suffix):
    rows = "".join(f"{index},Bank {index}.\n" for index in range(3000))
    return COMPRESSION_MODULES[suffix].compress(f"id,text\n{rows}".encode())


def test_find_files_sorts_files_and_reports_skip_reasons(write_file, tmp_path):
    expected_files = [write_file("Text.", name) for name in ("a/z.txt", "b.txt", "c/d/e.txt")]
    write_file("x", ".git/config")
    write_file(b"\xff\xd8\xff\xe0", "photo.jpg")
    write_file(gzip.compress(b"a\0b"), "binary.gz")
    (tmp_path / "c" / "loop").symlink_to(tmp_path)
    (tmp_path / "broken_link").symlink_to("missing")
    listing = find_files([tmp_path, expected_files[1], "-"])
    assert listing.files == [*expected_files, Path("-")]
    assert {path.name: reason for path, reason in listing.skipped} == {
        ".git": "hidden",
        "broken_link": "not a regular file",
        "binary.gz": "binary",
        "photo.jpg": "a JPEG image",
    }


def test_find_files_rejects_a_missing_or_binary_file(write_file, tmp_path):
    with pytest.raises(InputError, match=r"missing\.txt does not exist"):
        find_files([tmp_path / "missing.txt"])
    with pytest.raises(InputError, match=r"data\.bin is a binary file"):
        find_files([write_file(b"a\0b", "data.bin")])


@pytest.mark.parametrize("suffix", COMPRESSION_MODULES)
def test_compressed_file_is_decompressed(write_file, suffix):
    passages = list(read_passages(write_file(create_compressed_csv(suffix), f"a.csv.{suffix}")))
    assert (len(passages), passages[-1].id, passages[-1].text) == (3000, "2999", "Bank 2999.")


@pytest.mark.parametrize("end_offset", [-20, 12])
@pytest.mark.parametrize("suffix", COMPRESSION_MODULES)
def test_truncated_compressed_file_is_rejected(write_file, suffix, end_offset):
    path = write_file(create_compressed_csv(suffix)[:end_offset], f"a.csv.{suffix}")
    with pytest.raises(InputError, match=r"a\.csv.* truncated or corrupt"):
        list(read_passages(path))


@pytest.mark.parametrize("encoding", ["shift_jis", "euc_jp", "utf-16"])
def test_non_utf8_file_requires_the_encoding_option(write_file, encoding):
    path = write_file("銀行に行く。\n", "ja.txt", encoding)
    assert find_files([path]).files == [path]
    assert [passage.text for passage in read_passages(path, encoding=encoding)] == ["銀行に行く。"]
    with pytest.raises(InputError, match=r"ja\.txt .*--encoding"):
        list(read_passages(path))


def test_invalid_byte_after_the_head_raises_an_encoding_error(write_file):
    path = write_file(b"id,text\n" + b"1,The bank.\n" * 9000 + b"2,caf\xe9\n", "late.csv")
    with pytest.raises(InputError, match=r"late\.csv .*--encoding"):
        list(read_passages(path))


def test_unknown_encoding_is_rejected(write_file):
    with pytest.raises(InputError, match="'utf-9' is not a known encoding"):
        list(read_passages(write_file("Text.", "a.txt"), encoding="utf-9"))
