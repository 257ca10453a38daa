"""A course that release 0.1.0 built is still valid and up to date."""


def read_files(directory):
    paths = (path for path in directory.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(directory).as_posix(): path.read_bytes() for path in paths}


def test_released_course_passes_verify(grader, samples):
    grader("verify", "--course", samples / "course", "--jobs", 1)


def test_released_course_builds_same_bytes(grader, samples):
    course = samples / "course"
    expected = read_files(course)
    # `build` must write the files of `averages` again, and leave those of `inventory` unchanged.
    for file_name in ("averages.py", "averages.ipynb", "manifest.json"):
        (course / "exercises/averages" / file_name).unlink()
    grader("build", "--course", course, "--jobs", 1)
    assert {name: content for name, content in read_files(course).items() if "handouts.json" not in name} == expected
