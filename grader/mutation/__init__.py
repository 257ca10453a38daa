"""Mutation testing, for `verify` and `variants`. Only `operators` imports libcst, which is slow to load."""
