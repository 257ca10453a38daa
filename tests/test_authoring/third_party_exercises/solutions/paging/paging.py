"""Iterators and generators."""

from collections import deque


def pages(items, size):
    page = []
    for item in items:
        page.append(item)
        if len(page) == size:
            yield page
            page = []
    if page:
        yield page


def windows(items, width):
    window = deque(maxlen=width)
    for item in items:
        window.append(item)
        if len(window) == width:
            yield tuple(window)


def powers(base):
    value = 1
    while True:
        yield value
        value *= base


def running_mean():
    total, count = 0, 0
    number = yield
    while True:
        total += number
        count += 1
        number = yield total / count


class Countdown:
    def __init__(self, start):
        self.left = start

    def __iter__(self):
        return self

    def __next__(self):
        if self.left <= 0:
            raise StopIteration
        self.left -= 1
        return self.left + 1
