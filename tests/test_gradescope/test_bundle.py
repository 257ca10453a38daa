"""Tests for the autograder bundle that `grader gradescope` writes."""

import json
import shutil
import zipfile


def test_bundle_contains_private_files_of_only_one_exercise(grader, tmp_path):
    process = grader("gradescope", "metrics", "--out", tmp_path / "new" / "metrics.zip")
    assert "worth 10 points" in process.stdout
    with zipfile.ZipFile(tmp_path / "new" / "metrics.zip") as archive:
        member_names = archive.namelist()
        assert archive.getinfo("run_autograder").external_attr >> 16 & 0o111
        assert [name for name in member_names if name.endswith("test_hidden.py")] == [
            "course/solutions/metrics/test_hidden.py"
        ]
        assert b"return" not in archive.read("course/solutions/roc/roc.py")
        assert b"mendlab" not in archive.read("requirements.txt")
    assert {"setup.sh", "site-packages/grader/core/process_pool.py", "site-packages/reference/metrics.py"} <= set(
        member_names
    )


def test_gradescope_command_rejects_invalid_input_without_writing_bundle(grader, course_directory, tmp_path):
    course_copy = shutil.copytree(course_directory, tmp_path / "course")
    output_path = tmp_path / "sums.zip"

    def get_error_output(*options):
        return grader("gradescope", "sums", "--course", course_copy, "--out", output_path, *options, status=2).stderr

    (tmp_path / "key.json").write_text(json.dumps({"format": 1, "exercise": "roc", "digest": "", "variants": {}}))
    assert "variants of roc" in get_error_output("--variants", tmp_path)
    (course_copy / "solutions/sums/test_hidden.py").write_text("def test_wrong():\n    assert False\n")
    assert "the solution fails test_wrong" in get_error_output()
    (course_copy / "solutions/sums/exercise.toml").write_text('imports = ["not_installed_here"]')
    assert "not_installed_here" in get_error_output()
    assert not output_path.exists()
