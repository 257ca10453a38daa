"""Checks whether the stored results are those that one complete run on all downloads would give."""

from collections.abc import Collection, Iterable

from grader.gradebook.origins import Origin, OriginRepository
from grader.gradebook.repository import Gradebook


def describe_incomplete_grading(gradebook: Gradebook, exercises: Collection[str]) -> str:
    """Return why totals of `exercises` cannot be computed yet, with the remedy, or an empty string."""
    repository = OriginRepository(gradebook)
    origins = {key: origin for key, origin in repository.get_origins().items() if key[1] in exercises}
    if pending_origins := [origins[key] for key in repository.get_pending_keys() & origins.keys()]:
        return (
            f"A run of `grader grade` was interrupted with {len(pending_origins):,} of its submissions ungraded. "
            f"Run it again on {_format_downloads(pending_origins)}."
        )

    digests = repository.get_exercise_digests()
    get_adjustments = gradebook.active_adjustments.get_applicable_adjustments
    outdated_origins = {
        key: origin
        for key, origin in origins.items()
        if origin.exercise_digest not in ("", digests.get(key[1]))
        and all(adjustment.kind != "override" for adjustment in get_adjustments(*key))
    }
    if outdated_origins:
        student_id, exercise = min(outdated_origins)
        return (
            f"The exercise {exercise} has changed since some students, such as {student_id}, were graded. "
            f"Run `grader grade` again on {_format_downloads(outdated_origins.values())}."
        )

    # Exercises with no download in common are separate LMS assignments, and need not have the same students.
    downloads = {
        exercise: {origin.download_path for key, origin in origins.items() if key[1] == exercise} - {""}
        for exercise in exercises
    }
    for exercise, paths in downloads.items():
        for other_paths in downloads.values():
            if paths & other_paths and (ungraded_paths := other_paths - paths):
                options = " ".join(f"--exercise {name}" for name in sorted(exercises))
                return f"{min(ungraded_paths)} was not graded for {exercise}. Run `grader grade` on it with {options}."
    return ""


def _format_downloads(origins: Iterable[Origin]) -> str:
    return " and ".join(sorted({origin.download_path or "a new download of the whole class" for origin in origins}))
