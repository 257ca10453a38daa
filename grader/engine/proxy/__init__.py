"""TRUSTED: the submission's module as tests see it. Each operation on a proxy is a request to the worker."""
