from datetime import date

import pytest
from library import Loan


@pytest.fixture
def loans():
    return [
        Loan("Maps", "book", date(2024, 3, 5), ["Travel", "old"]),
        Loan("Tides", "film", date(2024, 3, 1), tags=["travel"]),
        Loan("Bread", "book", date(2024, 3, 9)),
    ]
