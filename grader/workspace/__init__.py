"""Student commands that operate on a workspace, which is a directory of handouts. Only `start` requires a course."""
