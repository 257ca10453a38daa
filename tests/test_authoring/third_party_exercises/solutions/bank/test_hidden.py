import unittest
from decimal import Decimal

import bank
from bank_helpers import BankCase, account_after


class Deposits(BankCase):
    def test_they_add_up(self):
        account = account_after(5, 7)
        self.assertEqual(account.balance, 12)
        self.assertListEqual(account.history, [5, 7])

    def test_bad_amounts(self):
        for amount in (0, -3):
            with self.subTest(amount=amount), self.assertRaisesRegex(bank.BadAmount, "positive"):
                self.account.deposit(amount)
        self.assertBalance(100)


class Withdrawals(BankCase):
    def test_into_the_overdraft(self):
        self.account.withdraw(100 + bank.OVERDRAFT)
        self.assertBalance(-50)

    def test_beyond_it(self):
        with self.assertRaises(bank.InsufficientFunds) as caught:
            self.account.withdraw(160)
        self.assertEqual(caught.exception.shortfall, 10)
        self.assertEqual(str(caught.exception), "10 short")
        self.assertIsInstance(caught.exception, bank.BankError)


class Others(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.account = bank.Account(10)

    def test_fees(self):
        self.account.history = [4, -1, -2]
        self.assertEqual(bank.fees(self.account), Decimal("0.50"))

    def test_a_withdrawal_is_charged(self):
        account = bank.Account()
        account.withdraw(1)
        self.assertEqual(bank.fees(account), bank.FEE)

    def test_parsing(self):
        self.assertEqual(bank.parse_amount("1,200"), 1200)
        self.assertRaises(ValueError, bank.parse_amount, "lots")

    def test_the_cause_is_kept(self):
        with self.assertRaises(bank.BadAmount) as caught:
            bank.parse_amount("lots")
        self.assertIsInstance(caught.exception.__cause__, ValueError)

    def test_hierarchy(self):
        self.assertTrue(issubclass(bank.BadAmount, bank.BankError))
        self.assertTrue(issubclass(bank.BadAmount, ValueError))


if __name__ == "__main__":
    unittest.main()
