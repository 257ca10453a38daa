from dataclasses import asdict, replace
from datetime import date

import library
import pytest
from library import LOAN_DAYS, Loan, State


def test_constants():
    assert LOAN_DAYS == {"book": 21, "film": 7}
    assert library.SHELF_MARK.fullmatch("AB123")
    assert not library.SHELF_MARK.fullmatch("A123")


def test_due(loans):
    assert loans[0].due == date(2024, 3, 26)
    assert replace(loans[0], medium="film").due == date(2024, 3, 12)


@pytest.mark.parametrize("day, expected", [(8, State.OUT), (9, State.OVERDUE)])
def test_state(loans, day, expected):
    assert library.state(loans[1], date(2024, 3, day)) is expected


def test_reading(tmp_path):
    file = tmp_path / "loans.csv"
    file.write_text("Maps,book,2024-03-05\n", encoding="utf-8")
    [loan] = library.read_loans(file)
    assert loan == Loan("Maps", "book", date(2024, 3, 5))
    assert asdict(loan)["tags"] == []
    with pytest.raises(FileNotFoundError):
        library.read_loans(tmp_path / "absent.csv")


def test_grouping(loans):
    groups = library.by_medium(loans)
    assert groups == {"book": ["Maps", "Bread"], "film": ["Tides"]}
    assert groups["map"] == []


def test_tags(loans):
    assert library.tag_counts(loans).most_common(1) == [("travel", 2)]


def test_sorting_is_in_place(loans):
    first = loans[1]
    assert library.oldest_first(loans) is None
    assert [loan.title for loan in loans] == ["Tides", "Maps", "Bread"]
    assert loans[0] is first


def test_reminders(loans, capsys):
    library.remind(loans, date(2024, 3, 11))
    assert capsys.readouterr().out == "Tides: 3 days late\n"
