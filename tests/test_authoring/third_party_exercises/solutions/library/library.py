"""Loans from a lending library."""

import csv
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import date, timedelta
from enum import Enum

LOAN_DAYS = {"book": 21, "film": 7}
SHELF_MARK = re.compile(r"[A-Z]{2}\d{3}")


class State(Enum):
    OUT = 1
    OVERDUE = 2


@dataclass
class Loan:
    title: str
    medium: str
    taken: date
    tags: list = field(default_factory=list)

    @property
    def due(self):
        return self.taken + timedelta(days=LOAN_DAYS[self.medium])


def state(loan, today):
    return State.OVERDUE if today > loan.due else State.OUT


def read_loans(path):
    with open(path, newline="", encoding="utf-8") as file:  # noqa: PTH123
        return [Loan(title, medium, date.fromisoformat(day)) for title, medium, day in csv.reader(file)]


def by_medium(loans):
    groups = defaultdict(list)
    for loan in loans:
        groups[loan.medium].append(loan.title)
    return groups


def tag_counts(loans):
    return Counter(tag.lower() for loan in loans for tag in loan.tags)


def oldest_first(loans):
    loans.sort(key=lambda loan: loan.taken)


def remind(loans, today):
    for loan in loans:
        if state(loan, today) is State.OVERDUE:
            print(f"{loan.title}: {(today - loan.due).days} days late")
