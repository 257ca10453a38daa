"""`grader review`: a local web page on which staff mark answers and settle decisions."""
