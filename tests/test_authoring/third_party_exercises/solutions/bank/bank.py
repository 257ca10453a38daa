"""Accounts that refuse what they cannot do."""

from decimal import Decimal

OVERDRAFT = 50
FEE = Decimal("0.25")


class BankError(Exception):
    pass


class InsufficientFunds(BankError):
    def __init__(self, shortfall):
        super().__init__(f"{shortfall} short")
        self.shortfall = shortfall


class BadAmount(BankError, ValueError):
    pass


class Account:
    def __init__(self, balance=0):
        self.balance = balance
        self.history = []

    def deposit(self, amount):
        if amount <= 0:
            raise BadAmount("an amount must be positive")
        self.balance += amount
        self.history.append(amount)

    def withdraw(self, amount):
        available = self.balance + OVERDRAFT
        if amount > available:
            raise InsufficientFunds(amount - available)
        self.balance -= amount
        self.history.append(-amount)


def fees(account):
    withdrawals = [amount for amount in account.history if amount < 0]
    return FEE * len(withdrawals)


def parse_amount(text):
    try:
        return int(text.replace(",", ""))
    except ValueError as error:
        raise BadAmount(text) from error
