import pytest

from sensegraph.errors import InputError
from sensegraph.loader.datasets.file_metadata import read_file_metadata

SOURCES = ["/x/news/Café.txt", "/x/texts.zip/old/b.txt.gz"]


@pytest.fixture
def read_metadata(write_file):
    def read_table(content, source_names=SOURCES, date_order=None, name="metadata.csv"):
        return read_file_metadata(write_file(content, name), "utf-8", source_names, date_order)

    return read_table


@pytest.mark.parametrize(
    ("name", "source_index"),
    [
        *[(name, 0) for name in ("Café.txt", "CAFE\u0301.TXT", "café", "./news/Café.txt", "news\\café")],
        *[(name, 0) for name in ("/x/news/Café.txt", "../news/Café.txt")],
        *[(name, 1) for name in ("b", "b.txt", "old/b.txt.gz", "texts.zip/old/b.txt")],
    ],
)
def test_row_names_a_file_in_any_common_form(read_metadata, name, source_index):
    assert read_metadata(f"file,genre,note\n{name},news,\n") == {SOURCES[source_index]: {"genre": "news"}}


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Catalogue\n\nFile Name;Author\nb.txt;Ann\n", "m.csv"),
        ("author\tdocument\nAnn\tb.txt\n", "m.txt"),
        ("document,author\nb,Ann\n", "m.csv"),
        ('[{"path": "b.txt", "author": "Ann"}]', "m.json"),
    ],
)
def test_any_table_layout_is_read(read_metadata, content, name):
    assert read_metadata(content, name=name) == {SOURCES[1]: {"author": "Ann"}}


def test_name_column_is_metadata_if_it_matches_no_file(read_metadata):
    assert read_metadata("name,id\nAnn,b\n") == {SOURCES[1]: {"name": "Ann"}}


def test_path_relative_to_the_table_and_exact_case_take_precedence(read_metadata, tmp_path):
    sources = [str(tmp_path / name) for name in ("a.txt", "old/a.txt", "b.txt", "B.txt")]
    metadata = read_metadata("file,genre\na.txt,news\nB.txt,blog\n", sources)
    assert metadata == {sources[0]: {"genre": "news"}, sources[3]: {"genre": "blog"}}


@pytest.mark.parametrize(
    ("content", "date_order", "expected_date"),
    [
        ("file,date\nb,3 May 1990\n", None, "1990-05-03"),
        ("file,Publication Date\nb,May 1990\n", None, "1990-05"),
        ("file,Date of composition\nb,1990\n", None, "1990"),
        ("file,Birth year\nb,1960\n", None, None),
        ("file,year,month,day\nb,1990,5,3\n", None, "1990-05-03"),
        ("file,date\nb,5/3/90\n", "mdy", "1990-05-03"),
        ("file,date\nb,5/3/90\nother,13/3/90\n", None, "1990-03-05"),
    ],
)
def test_date_is_converted_to_iso(read_metadata, content, date_order, expected_date):
    assert read_metadata(content, date_order=date_order)[SOURCES[1]].get("date") == expected_date


def test_value_that_is_not_a_date_is_kept_and_reported(read_metadata, caplog):
    assert read_metadata("file,date\nb,unknown\n") == {SOURCES[1]: {"date_text": "unknown"}}
    assert "values that are not dates, kept as date_text: 1 ('unknown')" in caplog.text


def test_rows_of_one_file_are_merged(read_metadata):
    metadata = read_metadata("file,genre,date\nb,news,1990-05-03\nb.txt,,3 May 1990\n")
    assert metadata == {SOURCES[1]: {"genre": "news", "date": "1990-05-03"}}


def test_unmatched_rows_and_files_are_counted(read_metadata, caplog):
    read_metadata("file,genre\nb,news\nc,news\nd,news\n")
    assert "rows that match no loaded file: 2 ('c', 'd')" in caplog.text
    assert "files without a row: 1 ('/x/news/Café.txt')" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("file,genre\nb,news\na,news\n", "line 3: 'a' matches 2 files, such as /x/a.txt and /y/a.txt"),
        ("file,genre\nb,news\nb.txt,blog\n", "line 3: the genre of /x/b.txt is 'blog'.*'news'"),
        ("file,date\nb,5/3/90\n", "line 2: the date '5/3/90' is 1990-03-05 or 1990-05-03.*--date-order"),
        ("file,genre\nz.txt,news\n", "line 2: 'z.txt' matches no loaded file"),
        ("original,translation,year\nb,c,1990\n", "both 'original' and 'translation'"),
        ("b.txt,news,1990\nc.txt,blog,1991\n", "line 1: the table has no header"),
        ("file,genre\n", "has no rows"),
    ],
)
def test_invalid_table_error_names_line_and_value(read_metadata, content, message):
    with pytest.raises(InputError, match=message):
        read_metadata(content, ["/x/a.txt", "/y/a.txt", "/x/b.txt", "/x/c.txt"])


def test_date_that_contradicts_the_date_order_is_rejected(read_metadata):
    with pytest.raises(InputError, match="line 2: the date '5/13/90' contradicts --date-order dmy"):
        read_metadata("file,date\nb,5/13/90\n", date_order="dmy")


def test_many_files_with_one_name_are_matched_by_directory(read_metadata):
    sources = [f"/x/{index}/text.txt" for index in range(5000)]
    rows = (f"text.txt,{index}/text.txt,{index}\n" for index in range(5000))
    metadata = read_metadata("filename,path,number\n" + "".join(rows), sources)
    assert [metadata[source]["number"] for source in sources] == list(map(str, range(5000)))
