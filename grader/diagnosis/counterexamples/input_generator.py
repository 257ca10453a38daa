"""Makes small inputs from a suite's inputs: it keeps a few rows of one, and replaces their values."""

import math
import re
import string
from collections.abc import Collection, Iterator, Sequence
from random import Random
from typing import NamedTuple

from grader.diagnosis.counterexamples.call_patterns import Arguments
from grader.diagnosis.counterexamples.input_domain import Axis, Field, InputDomain
from grader.diagnosis.counterexamples.snapshot_format import is_container, iter_leaves
from grader.engine.rpc.snapshots import Node, Snapshot


class Tier(NamedTuple):
    attempt_count: int
    lengths: tuple[int, ...]  # from which the length of each axis is drawn
    numbers: tuple[float, ...]  # from which new values are drawn
    keeps_magnitudes: bool = False


TIERS = (
    Tier(48, (1, 2, 2), (0, 1, 2, 3, -1, 0.5)),
    Tier(140, (2, 3, 3, 4), (0, 1, 2, 3, 4, 5, -1, -2, 0.5, 0.25, 1.5, -0.5)),
    Tier(220, (1, 2, 3, 4, 5, 6, 8, 12), (*range(-3, 11), 0.1, 0.2, 0.3, 0.7, 0.75, 2.5, -0.5), keeps_magnitudes=True),
)

_MAX_VERBATIM_LENGTH = 4  # a longer selection is resampled, so that it does not reveal the order of the suite's rows
_WORD = re.compile(r"[^\W\d_]+|\d+")
_TOKEN = re.compile(r"\w+|\s+|[^\w\s]")
_DATE = re.compile(r"(datetime\.date(time)?|pd\.Timestamp)\(")
_DURATION = re.compile(r"(datetime\.timedelta|pd\.Timedelta)\(")


class InputGenerator:
    def __init__(self, seeds: Sequence[Arguments], public_values: Collection[object]) -> None:
        """`public_values` are the strings and numbers that are part of the task, and so need no replacement."""
        self._seeds, self._public_values = seeds, public_values
        self._constants = sorted(value for value in public_values if isinstance(value, int | float))
        self._domain = InputDomain(seeds)

    def iter_inputs(self, tier: Tier) -> Iterator[Arguments]:
        """Yield inputs that have what all seeds have in common. They are the same on every run."""
        random = Random(tier.attempt_count)
        palettes: dict[tuple[Field, type, bool], list[float]] = {}
        for attempt in range(tier.attempt_count):
            seed = self._seeds[attempt % len(self._seeds)]
            for _ in range(3 if any(map(is_container, seed)) else 12):
                arguments = self._select_rows(seed, tier, random)
                if attempt < len(self._seeds) or random.random() < 0.5:
                    arguments = self._replace_by_rank(arguments, tier, random)
                else:
                    arguments = self._redraw_numbers(arguments, tier, random, palettes)
                if self._domain.allows_arguments(arguments):
                    yield self._replace_other_leaves(arguments, tier, random)
                    break

    def _select_rows(self, seed: Arguments, tier: Tier, random: Random) -> Arguments:
        domain = self._domain
        selections: dict[tuple[Axis, int], list[int]] = {}

        def select_indexes(axis: Axis, node: Node) -> Sequence[int]:
            length = len(node.items)
            if domain.is_fixed(axis) or not length:
                return range(length)
            key = domain.get_leader(axis), length
            if key not in selections:
                count = max(random.choice(tier.lengths), domain.get_min_length(axis))
                indexes = sorted(random.sample(range(length), min(count, length)))
                if len(indexes) > _MAX_VERBATIM_LENGTH or random.random() < 0.25:
                    if random.random() < 0.5 and node.kind not in ("dict", "set"):
                        indexes = sorted(random.choices(range(length), k=count))
                    if not domain.is_ordered:
                        random.shuffle(indexes)
                selections[key] = indexes
            return selections[key]

        def select_value(value: Snapshot, argument_index: int, depth: int) -> Snapshot:
            if not isinstance(value, Node) or not is_container(value):
                return value
            indexes = select_indexes((argument_index, depth), value)
            items = tuple(select_value(value.items[index], argument_index, depth + 1) for index in indexes)
            labels = tuple(value.labels[index] for index in indexes) if value.kind == "dict" else value.labels
            return Node(value.kind, items, labels, tuple(range(len(items), 0, -1)) if value.index else ())

        return tuple(select_value(argument, index, 0) for index, argument in enumerate(seed))

    def _replace_by_rank(self, arguments: Arguments, tier: Tier, random: Random) -> Arguments:
        """Replace numbers with small ones that keep their order, their ties, and their side of -1, 0 and 1."""
        is_joint = random.random() < 0.6  # otherwise each argument is ranked alone, which creates ties between them
        keeps_magnitudes, keeps_gaps = (tier.keeps_magnitudes and random.random() < share for share in (0.7, 0.3))
        replacements = []
        for argument in arguments:
            leaves = iter_leaves(Node("tuple", arguments) if is_joint else argument)
            numbers = {leaf for leaf in leaves if isinstance(leaf, int | float) and math.isfinite(leaf)}
            replacements.append(_rank_numbers(numbers, keeps_magnitudes=keeps_magnitudes, keeps_gaps=keeps_gaps))

        def replace_leaf(field: Field, value: Snapshot) -> Snapshot:
            if isinstance(value, int | float) and value in replacements[field[0]]:
                return type(value)(replacements[field[0]][value])
            return value

        return self._domain.map_leaves(arguments, replace_leaf)

    def _redraw_numbers(
        self, arguments: Arguments, tier: Tier, random: Random, palettes: dict[tuple[Field, type, bool], list[float]]
    ) -> Arguments:
        numbers = list(tier.numbers)
        if tier is not TIERS[0]:
            numbers += [constant + offset for constant in self._constants for offset in (-1, 0, 1)]

        def redraw_leaf(field: Field, value: Snapshot) -> Snapshot:
            if isinstance(value, bool) or not isinstance(value, int | float) or not math.isfinite(value):
                return value
            keeps_fraction = tier.keeps_magnitudes and value % 1 != 0
            key = field, type(value), keeps_fraction
            if key not in palettes:
                converted = [type(value)(number) for number in numbers if type(value)(number) == number]
                converted = [number for number in converted if number % 1 or not keeps_fraction]
                palettes[key] = [number for number in converted if self._domain.allows_number(field, number)]
            return random.choice(palettes[key] or [type(value)(1)])

        return self._domain.map_leaves(arguments, redraw_leaf)

    def _replace_other_leaves(self, arguments: Arguments, tier: Tier, random: Random) -> Arguments:
        """Replace words and dates in a way that keeps their order and ties, and choose one form of each function."""
        keeps_lengths = tier.keeps_magnitudes and random.random() < 0.7
        arguments = tuple(
            self._shorten_text(value, tier, random) if isinstance(value, str) and not keeps_lengths else value
            for value in arguments
        )
        leaves = list(_iter_leaves_and_keys(Node("tuple", arguments)))
        texts = [leaf for leaf in leaves if isinstance(leaf, str) and leaf not in self._public_values]
        words = sorted({word.lower() for text in texts for word in _WORD.findall(text)})
        words.sort(key=str.isdigit)
        sources = {str(leaf.labels[0]) for leaf in leaves if isinstance(leaf, Node) and leaf.kind == "source"}
        dates = sorted(sources, key=lambda source: (list(map(int, re.findall(r"\d+", source))), source))
        day_step = random.choice((1, 1, 3, 7, 8, 10))

        def replace_word(match: re.Match[str]) -> str:
            word, rank = match[0], words.index(match[0].lower())
            length = len(word) if keeps_lengths else 1
            if word.isdigit():
                return str(rank % 9 + 1).ljust(len(word), "0")
            replacement = string.ascii_lowercase[rank % 26] * length
            return replacement.upper() if word.isupper() else replacement.title() if word.istitle() else replacement

        def replace_value(value: Snapshot) -> Snapshot:
            if isinstance(value, str):
                return value if value in self._public_values else _WORD.sub(replace_word, value)
            if not isinstance(value, Node):
                return value
            if value.kind == "function":
                return Node("source", labels=(random.choice(value.labels),))
            if value.kind == "source":
                source = str(value.labels[0])
                return Node("source", labels=(_replace_scalar(source, dates.index(source), day_step),))
            labels = tuple(map(replace_value, value.labels)) if value.kind == "dict" else value.labels
            return Node(value.kind, tuple(map(replace_value, value.items)), labels, value.index)

        return tuple(map(replace_value, arguments))

    def _shorten_text(self, text: str, tier: Tier, random: Random) -> str:
        if text in self._public_values or not _WORD.search(text):
            return text
        tokens = _TOKEN.findall(text)
        count = min(2 * random.choice(tier.lengths) - 1, len(tokens))
        start = random.randint(0, len(tokens) - count)
        return "".join(tokens[start : start + count])


def _iter_leaves_and_keys(value: Snapshot) -> Iterator[Snapshot]:
    if isinstance(value, Node) and is_container(value):
        for item in (*value.items, *(value.labels if value.kind == "dict" else ())):
            yield from _iter_leaves_and_keys(item)
    else:
        yield value


def _replace_scalar(source: str, rank: int, day_step: int) -> str:
    """Replace the digits of a date, a duration, a decimal or a fraction. An enum member stays."""
    if match := _DATE.match(source):
        month, day = divmod(rank * day_step, 28)
        return f"{match[0]}2000, {month % 12 + 1}, {day + 1})"
    if match := _DURATION.match(source):
        return f"{match[0]}days={rank + 1})"
    return re.sub(r"(?<=\()('?-?)[\d.]+(, \d+)?", rf"\g<1>{rank + 1}", source)


def _rank_numbers(numbers: Collection[float], *, keeps_magnitudes: bool, keeps_gaps: bool) -> dict[float, float]:
    """If `keeps_gaps` is True, numbers that are almost equal stay so."""
    replacements: dict[float, float] = {}
    for sign in (1, -1):
        fractions = sorted(sign * number for number in numbers if 0 < sign * number < 1)
        denominator = next(size for size in (2, 4, 10, 100, 10**4, 10**9) if size > len(fractions))
        last_replacement, last_number = 0.0, 0.0
        for rank, number in enumerate(fractions, 1):
            replacement = rank / denominator
            if keeps_gaps and last_number and number - last_number < 1e-3:
                replacement = round(last_replacement + _round_magnitude(number - last_number), 15)
            elif keeps_magnitudes and number < 0.01:
                replacement = _round_magnitude(number)
            replacements[sign * number] = sign * replacement
            last_replacement, last_number = replacement, number
        last_replacement = 1 if sign in numbers or len(numbers) == 1 else 0
        for number in sorted(sign * number for number in numbers if sign * number > 1):
            last_replacement = max(last_replacement + 1, 2 if fractions or len(numbers) < 4 else 1)
            if keeps_magnitudes and number >= 10:
                last_replacement = max(last_replacement, _round_magnitude(number))
            replacements[sign * number] = sign * last_replacement
    return replacements


def _round_magnitude(number: float) -> float:
    return float(f"1e{round(math.log10(number))}")
