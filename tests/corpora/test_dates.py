from datetime import UTC, datetime

import pytest
from helpers import read

from corpusprep.support.errors import InputError


def dates(tmp_path, *cells, **options):
    (tmp_path / "a.csv").write_text("text;date\n" + "".join(f"a;{cell}\n" for cell in cells))
    return read(tmp_path / "a.csv", **options)["date"]


@pytest.mark.parametrize(
    "spelling",
    [
        "2015-03-24",
        "2015/03/24",
        "20150324",
        "24.03.2015",
        "3/24/15",
        "March 24, 2015",
        "24-Mar-15",
        "2015-03-24T01:00:00+01:00",
        "Tue Mar 24 00:00:00 +0000 2015",
        "Mar 23 2015 7:00 PM EST",
        "Tue 24/03/2015",
        "2015-03-24 02:00 GMT+2",
        "24. 3. 2015 01:00 CET",
        "1427155200",
        "42087",
    ],
)
def test_the_usual_spellings(tmp_path, spelling):
    assert dates(tmp_path, spelling, "") == [datetime(2015, 3, 24, tzinfo=UTC), None]


def test_a_later_row_or_an_option_settles_day_and_month(tmp_path):
    assert dates(tmp_path, "01/02/2024", "25/02/2024")[0].month == 2
    assert dates(tmp_path, "01/02/2024", "02/25/2024")[0].month == 1
    assert dates(tmp_path, "01/02/2024", "2024-03-04", day_first=True)[1].month == 3
    assert dates(tmp_path, "12:00 03/04/2020", "NA", day_first=True)[0].month == 4


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/02/2024"], "line 2: .* its day or its month first"),
        (["25/02/2024", "02/25/2024"], "line 3: .* the other order"),
        (["soon"], "line 2: 'soon' is not a date"),
        (["3/24/15 7:" + "4" * 40], "is not a date"),
        (["March 3"], "is not a date"),
        (["3 March 2020 10:00 IST"], "is not a date"),
    ],
)
def test_a_doubtful_date_is_never_guessed(tmp_path, cells, message):
    with pytest.raises(InputError, match=message):
        dates(tmp_path, *cells)


def test_a_few_unreadable_dates_are_null_and_counted(tmp_path, capsys):
    cells = dates(tmp_path, "2020-03-25", "soon", "99/99/9999", "2020-03-26", "2020-03-27", "")
    assert [cell and cell.day for cell in cells] == [25, None, None, 26, 27, None]
    assert "2 of 5 dates cannot be read" in capsys.readouterr().err
    with pytest.raises(InputError, match="its day or its month first"):
        dates(tmp_path, "2020-03-25", "2020-03-26", "01/02/2024", "99/99/9999")
    with pytest.raises(InputError, match="the time zone IST"):
        dates(tmp_path, "2020-03-25", "3 March 2020 10:00 IST")
