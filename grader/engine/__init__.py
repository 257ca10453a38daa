"""Runs pytest suites against untrusted code.

The trust boundary lies between two processes. `runner` and `proxy` are trusted and hold the tests. `worker` is
untrusted and holds the submission. `rpc` is the protocol between them, and `sandbox` creates and confines the worker.
"""
