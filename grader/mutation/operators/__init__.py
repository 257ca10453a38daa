"""Mutation operators: each yields the edits that inject one type of bug into a solution."""
