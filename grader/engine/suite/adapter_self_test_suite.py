"""The suite that `adapter_self_test` runs: one test for each way in which pytest reports an outcome."""

import unittest

ACTUAL, EXPECTED = 1, 2


def test_passing_function() -> None:
    assert ACTUAL != EXPECTED


def test_failing_function() -> None:
    assert ACTUAL == EXPECTED


class UnittestCases(unittest.TestCase):
    def test_passing_unittest(self) -> None:
        self.assertNotEqual(ACTUAL, EXPECTED)

    def test_failing_unittest(self) -> None:
        self.assertEqual(ACTUAL, EXPECTED)

    def test_failing_subtest(self) -> None:
        with self.subTest():
            self.assertEqual(ACTUAL, EXPECTED)
