"""Collects and runs a pytest suite. The runner uses it for the isolated run, and a worker for the in-process run."""
