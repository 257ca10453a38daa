"""A variant key that release 0.1.0 wrote can be used for grading, extended, and used to restore its handouts."""

import json
import sys
from hashlib import sha256

import pytest

VARIANTS_COMMAND = ("variants", "averages", "--course", "course", "--jobs", 1)


def assert_handouts_match_release(samples, variants_directory):
    lines = (samples / "expected/handouts.sha256").read_text(encoding="utf-8").splitlines()
    expected = {path: digest for digest, path in map(str.split, lines)}
    handouts = variants_directory / "handouts"
    actual = {
        path.relative_to(handouts).as_posix(): sha256(path.read_bytes()).hexdigest()
        for path in handouts.glob("s00[1-7]/*")
    }
    assert actual == expected


@pytest.mark.skipif(sys.platform != "linux", reason="`grade` confines student code on Linux alone")
def test_released_key_gives_same_scores(grader, samples, read_results):
    grader(
        *("grade", "submissions", "--course", "course", "--roster", "roster.csv", "--variants", "variants"),
        *("--jobs", 1, "--out", "results"),
        cwd=samples,
    )
    keys = ("raw_status", "raw_score", "max_score", "tasks", "findings")
    released = read_results(samples / "expected", keys)
    expected = {(student, exercise): row for (student, exercise), row in released.items() if exercise == "averages"}
    assert read_results(samples / "results", keys) == expected
    # s003 submitted the variable names of s001's variant.
    flags = {student: row["flags"] for (student, _), row in read_results(samples / "results").items() if row["flags"]}
    assert list(flags) == ["s003"]
    assert "s001" in flags["s003"][0]


def test_released_key_keeps_variants_when_student_is_added(grader, samples, read_results):
    key_path = samples / "variants/key.json"
    released_key = json.loads(key_path.read_bytes())
    process = grader(*VARIANTS_COMMAND, "--count", 8, "--out", "variants", cwd=samples)
    key = json.loads(key_path.read_bytes())
    late_variant = key["variants"].pop("s008")
    assert key == released_key
    assert "changed" not in process.stdout + process.stderr
    assert_handouts_match_release(samples, samples / "variants")

    # The release would have chosen other names and perhaps other bugs, but of the same difficulty and worth.
    released_late_variant = json.loads((samples / "expected/late_variant.json").read_bytes())
    difficulties, released_difficulties = (
        sorted(bug["difficulty"] for bug in variant["bugs"]) for variant in (late_variant, released_late_variant)
    )
    assert difficulties == released_difficulties
    assert len(late_variant["failing"]) == len(released_late_variant["failing"])

    if sys.platform == "linux":
        # The key now has both kinds of watermark, and each is matched.
        (samples / "copies").mkdir()
        for student, variant in (("s001", late_variant), ("s008", key["variants"]["s002"])):
            (samples / f"copies/{student}.py").write_text(variant["handout"], encoding="utf-8")
        grader("grade", "copies", "--course", "course", "--variants", "variants", "--out", "results", cwd=samples)
        flags = {student: " ".join(row["flags"]) for (student, _), row in read_results(samples / "results").items()}
        assert "of s008:" in flags["s001"]
        assert "of s002:" in flags["s008"]


def test_released_bugs_keep_their_labels(grader, samples):
    """Each released variant is built again, from its labels alone, as the common handout."""
    config_path = samples / "course/solutions/averages/exercise.toml"
    config = config_path.read_text(encoding="utf-8")
    for variant in list(json.loads((samples / "variants/key.json").read_bytes())["variants"].values())[:3]:
        labels = json.dumps([bug["label"] for bug in variant["bugs"]])
        config_path.write_text(config.replace('["range-is-maximum"]', labels), encoding="utf-8")
        grader("build", "averages", "--course", "course", "--jobs", 1, cwd=samples)
        expected = variant["handout"].rpartition("\n\n\n#")[0] + "\n"
        for original_name, new_name in variant["renames"].items():
            expected = expected.replace(new_name, original_name)
        handout = (samples / "course/exercises/averages/averages.py").read_text(encoding="utf-8")
        assert handout.partition("\n\n# Handout version")[0] == expected


def test_released_handouts_are_recognized_without_key_or_comment(grader, samples):
    (samples / "class").mkdir()
    for student, variant in json.loads((samples / "variants/key.json").read_bytes())["variants"].items():
        (samples / f"class/{student}.py").write_text(variant["handout"].rpartition("#")[0], encoding="utf-8")
    process = grader("grade", "class", "--course", "course", "--out", "results", cwd=samples, status=2)
    assert "--variants" in process.stderr
