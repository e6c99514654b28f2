import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sensegraph.loader.dates import find_date_order, is_ambiguous_date, parse_date


@pytest.mark.parametrize(
    "value",
    [
        "1990-05-03",
        " 1990-05-03 ",
        "1990-5-3",
        "1990/05/03",
        "1990.05.03",
        "1990. 5. 3.",
        "1990-05-03T23:30:00.123-08:00",
        "1990-05-03 00:00:00 UTC",
        "1990/05/03 11:30 PM",
        "1990-05-03Z",
        "1990-05-03+02:00",
        "3 May 1990",
        "03-MAY-90",
        "03May1990",
        "3rd of May, 1990",
        "May 3rd, 1990",
        "May 3, 1990 at 5pm",
        "Thursday, May 3, 1990 10:15:00 AM EST",
        "1990 May 3",
        "03.05.1990",
        "3. 5. 90",
        "3.5.1990, 10:15 Uhr",
        "19900503",
        "19900503.0",
        "19900503T101500Z",
        "199005031015",
        "19900503101500",
        "Thu, 03 May 1990 10:15:00 +0200 (CEST)",
        "Thu, 3 May 90 10:15:00 GMT",
        "Thu May 03 10:15:00 +0000 1990",
        "Thu May  3 10:15:00 MSK 1990",
        "641729700",
        "641729700.25",
        "641729700000",
        "32996",
        "32996.43",
        "1990年5月3日",
        "１９９０年５月３日（木）",
        "1990年05月03日 10:15",
        "1990년 5월 3일",
        "Donnerstag, 3. Mai 1990",
        "3 mai 1990",
        "3 de mayo de 1990",
        "3 maggio 1990",
        "3 mei 1990",
        "3 мая 1990 г.",
    ],
)
def test_full_date_is_converted_to_iso(value):
    assert parse_date(value) == "1990-05-03"
    assert not is_ambiguous_date(value)


@pytest.mark.parametrize(
    ("value", "expected_date"),
    [
        *[(value, "1990-05") for value in ("1990-05", "May 1990", "5/1990", "05.1990", "199005", "May-90")],
        *[(value, "1990-05") for value in ("1990年5月", "1990-05-00", "Mai 1990")],
        *[(value, "1990") for value in ("1990", "1990.0", "1990.5", "1990年", "1990-00-00", "[1990]")],
        ("Sept. 1990", "1990-09"),
        ("1er février 1990", "1990-02-01"),
        ("0800-12-25", "0800-12-25"),
        ("2000-02-29", "2000-02-29"),
        ("1/1/05", "2005-01-01"),
        ("-86400000", ""),
    ],
)
def test_date_keeps_its_precision(value, expected_date):
    assert parse_date(value) == expected_date


@pytest.mark.parametrize(
    "value",
    [
        *("", "n/a", "unknown", "May", "May 12", "3 May", "5/3", "10:15", "12", "1.5", "1990-1995"),
        *("1990-02-30", "1900-02-29", "1990-13-01", "13/13/1990", "0000-00-00", "0000-01-01", "9999-12-01"),
        *("May-June 1990", "3-5 May 1990", "3-5 May", "report 1990", "9" * 5000),
    ],
    ids=lambda value: value[:20],
)
def test_value_that_is_not_a_date_gives_an_empty_string(value):
    assert parse_date(value) == ""


@pytest.mark.parametrize("value", ["5/3/90", "05/03/1990", "5-3-1990", "5/3/1990 10:15"])
def test_ambiguous_date_needs_an_order(value):
    assert is_ambiguous_date(value)
    assert parse_date(value) == "1990"
    assert parse_date(value, "dmy") == "1990-03-05"
    assert parse_date(value, "mdy") == "1990-05-03"


@pytest.mark.parametrize(
    ("values", "expected_order"),
    [
        (["5/3/90", "13/3/90"], "dmy"),
        (["5/3/90", "3/13/90", "1990-03-14"], "mdy"),
        (["5/3/90", "5/5/90", "13 May 1990", "n/a"], None),
        (["13/3/90", "3/13/90"], None),
    ],
)
def test_date_order_is_inferred_from_a_day_over_twelve(values, expected_order):
    assert find_date_order(values) == expected_order


@given(
    st.dates(datetime.date(1000, 1, 1), datetime.date(2999, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%a, %b %d, %Y", "%Y%m%d", "%d.%m.%Y", "%d/%m/%Y"]),
)
def test_formatted_date_round_trips(date, date_format):
    assert parse_date(date.strftime(date_format), "dmy") == date.isoformat()
