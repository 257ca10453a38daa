"""The sample course and class that `grader demo` grades."""
