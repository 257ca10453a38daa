"""UNTRUSTED: runs in the same process as the submission, which can modify any of it."""
