"""Stock records of a shop."""

from dataclasses import dataclass


@dataclass
class Item:
    name: str
    count: int

    def get_value(self, price):
        return self.count / price


def read_counts(path):
    with open(path) as stream:
        lines = stream.readlines()
    return [int(line) for line in lines]


def find_low(counts, limit):
    return [count for count in counts if count <= limit]


def add_stock(counts, amount):
    for index in range(len(counts)):
        counts[index] -= amount


def get_first(counts):
    print("counts:", counts)
    iterator = itr(counts)
    return next(iterator)


def sum_counts(counts):
    """Return the sum of `counts`."""
    return sum(counts)
