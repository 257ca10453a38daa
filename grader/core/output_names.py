"""The names of the files and directories that `grader grade` writes in its output directory."""

DATABASE_FILENAME = "gradebook.sqlite"
CLASS_REPORT_FILENAMES = ("results.json", "grades.csv", "index.html")
PAGE_DIRECTORY_NAMES = ("feedback", "staff")
OUTPUT_NAMES = frozenset(
    (
        *(DATABASE_FILENAME + suffix for suffix in ("", "-journal", "-wal", "-shm")),
        *CLASS_REPORT_FILENAMES,
        *PAGE_DIRECTORY_NAMES,
    )
)
