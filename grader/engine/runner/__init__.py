"""TRUSTED: runs pytest suites against the proxy and decides each verdict."""
