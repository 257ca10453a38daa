"""The protocol of the socket between the launcher and the fork server.

The launcher first sends the pickled policy, and the fork server answers with one line: the confinement in force and
the allowed packages, or ERROR_PREFIX and an exception. After that, each request is one byte.
"""

ERROR_PREFIX = "!"
START_WORKER = b"w"  # carries the new worker's socket and its metadata broker's; there is no answer
# Carries the socket of a second fork server, for in-process runs. That one first receives a policy and a MountedSuite.
START_IN_PROCESS_SERVER = b"s"
KILL_WORKER = b"k"  # answered by one line with the worker's exit code, or "none"
KILLED_BY_SYSTEM = "killed"  # replaces the exit code if SIGKILL had already ended the worker
