"""Grouping documents by date, source or field."""

import numpy as np
import pytest

from sensegraph.comparison.documents import DocumentIndex
from sensegraph.comparison.groups import create_grouping, list_comparable_fields
from sensegraph.errors import InputError
from sensegraph.loader.blocks import Origin
from sensegraph.loader.dates import parse_date


def create_documents(field, values, token_counts=None):
    origins = [
        Origin(
            source=value if field == "source" else "/corpus.csv",
            id=str(index),
            offset=0,
            genre="",
            date=parse_date(value) if field == "date" else "",
            metadata={field: value} if value and field != "source" else {},
        )
        for index, value in enumerate(values)
    ]
    indices = np.arange(len(values))
    return DocumentIndex(indices, origins, np.array(token_counts or [10] * len(values)), indices)


def list_groups(field, values, *arguments, token_counts=None, **options):
    grouping = create_grouping(create_documents(field, values, token_counts), field, *arguments, **options)
    return {group.name: group.documents for group in grouping.groups}


YEARS = [str(year) for year in range(1900, 2000)]
MONTHS = [f"2020-{month:02}-15" for month in range(1, 13)]


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (YEARS, {}, {f"19{decade}0-19{decade + 1}9": 20 for decade in range(0, 10, 2)}),
        (YEARS, {"bins": "2"}, {"1900-1949": 50, "1950-1999": 50}),
        (YEARS, {"bins": "1990"}, {"1900-1989": 90, "1990-1999": 10}),
        (YEARS, {"bins": [1990, 1800, 1910]}, {"1900-1909": 10, "1910-1989": 80, "1990-1999": 10}),
        (YEARS, {"names": ["1990-1994", "1900"]}, {"1900": 1, "1990-1994": 5}),
        (MONTHS, {"bins": 2}, {"2020-01/2020-06": 6, "2020-07/2020-12": 6}),
        (MONTHS, {"bins": "2020-12"}, {"2020-01/2020-11": 11, "2020-12": 1}),
        (["1990", "2020", "2020-05-01"], {}, {"1990": 1, "2020": 2}),
        (YEARS[:4], {"bins": 2, "token_counts": [90, 30, 30, 30]}, {"1900": 1, "1901-1903": 3}),
    ],
)
def test_dates_are_divided_into_periods(values, options, expected):
    assert list_groups("date", values, **options) == expected


def test_missing_and_unusable_dates_are_counted():
    documents = create_documents("date", [*MONTHS, "", "", "c. 1850", "2020"])
    grouping = create_grouping(documents, "date", bins="2020-07")
    assert (grouping.missing_count, grouping.invalid_count) == (2, 2)
    assert grouping.group_ids.tolist() == [0] * 6 + [1] * 6 + [-1] * 4


def test_other_fields_are_periods_only_if_they_have_many_dates():
    assert len(list_groups("born", YEARS)) == 5
    assert list_groups("part", ["10", "2", "2"]) == {"2": 2, "10": 1}
    grouping = create_grouping(create_documents("user", [str(30_000 + index) for index in range(30)]), "user")
    assert not grouping.is_ordered and (len(grouping.groups), grouping.omitted_count) == (20, 10)


def test_sources_are_named_by_relative_path_and_selected_by_file_or_directory():
    paths = ["/data/news/a.txt", "/data/news/b.txt", "/data/old-news/a.txt"]
    assert list(list_groups("source", paths)) == ["news/a.txt", "news/b.txt", "old-news/a.txt"]
    assert list_groups("source", paths, ["news/", "old-news/a.txt"]) == {"news/": 2, "old-news/a.txt": 1}


def test_group_names_match_values_in_any_case():
    assert list_groups("country", ["USA", "FRA", "DEU"], ["fra", "USA"]) == {"fra": 1, "USA": 1}


@pytest.mark.parametrize(
    ("field", "values", "options", "message"),
    [
        ("country", ["USA", "FRA"], {"names": ["USA", "FRANCE"]}, "'FRANCE'.*values are: 'FRA', 'USA'"),
        ("country", ["USA", "FRA"], {"names": ["USA", "usa"]}, "Several of --groups contain 'USA'"),
        ("country", ["USA", "USA"], {}, "needs two groups, but country gives only 'USA'"),
        ("country", ["USA", "FRA"], {"bins": 2}, "no value of 'country' is a date"),
        ("date", YEARS, {"bins": "1"}, "--bins is '1'"),
        ("date", YEARS, {"bins": "1950,soon"}, "--bins is '1950,soon'"),
        ("date", YEARS, {"bins": "2500"}, "needs two groups"),
        ("date", YEARS, {"names": ["1900-1950", "1950-1999"]}, "overlap"),
        ("date", YEARS, {"names": ["early", "late"]}, "'early', which is not a period"),
        ("date", ["unknown", ""], {}, "no document has a valid date. The graph has: 'source'"),
    ],
)
def test_invalid_groups_are_rejected(field, values, options, message):
    with pytest.raises(InputError, match=message):
        list_groups(field, values, **options)


def test_unknown_field_lists_existing_fields():
    with pytest.raises(InputError, match=r"--by is 'genre'.*The graph has: 'country', 'source'"):
        create_grouping(create_documents("country", ["USA", "FRA"]), "genre")


def test_only_fields_with_recurring_values_are_offered():
    assert list_comparable_fields(create_documents("country", ["USA", "FRA"] * 2)) == ["country"]
    assert list_comparable_fields(create_documents("title", ["a", "b", "c"])) == []
