"""Reading one student's files and compiling them into a `Program`. This package never executes student code."""
