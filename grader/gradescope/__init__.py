"""Gradescope integration: the autograder zip that an instructor uploads, and the code that runs in it."""
