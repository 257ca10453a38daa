"""`grader grade`: from a download to a gradebook and its reports."""
