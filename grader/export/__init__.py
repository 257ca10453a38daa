"""`grader export`: grade sheets and feedback archives for upload to an LMS."""
