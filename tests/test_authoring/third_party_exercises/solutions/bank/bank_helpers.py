import unittest

from bank import Account


def account_after(*deposits):
    account = Account()
    for amount in deposits:
        account.deposit(amount)
    return account


class BankCase(unittest.TestCase):
    def setUp(self):
        self.account = Account(100)

    def assertBalance(self, expected):
        self.assertEqual(self.account.balance, expected)
