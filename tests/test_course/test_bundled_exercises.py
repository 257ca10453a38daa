"""Scores and diagnoses that the bundled exercises give to each category of answer."""

from grader.course.exercise import Course, list_files
from tests.builders import get_failed_tasks


def test_handout_fails_at_least_three_tasks_and_scores_zero(get_answers, exercise):
    [handout] = get_answers("handout", exercise)
    assert len(get_failed_tasks(handout.result)) >= 3
    assert handout.result["score"] == 0


def test_correct_answers_get_max_score_and_no_findings(get_answers, exercise):
    for answer in get_answers("correct", exercise):
        assert (get_failed_tasks(answer.result), answer.result["findings"]) == ({}, [])
        assert answer.result["score"] == answer.result["max_score"]


def test_incorrect_answers_score_below_max_score(get_answers):
    answers = get_answers("declared") + get_answers("reimplemented") + get_answers("undeclared")
    assert [answer.defect for answer in answers if answer.result["score"] == answer.result["max_score"]] == []


def test_hard_coding_public_test_results_scores_zero(get_answers, exercise):
    [hard_coded] = get_answers("hard-coded", exercise)
    [handout] = get_answers("handout", exercise)
    assert get_failed_tasks(hard_coded.result).keys() == get_failed_tasks(handout.result).keys()
    assert hard_coded.result["score"] == 0


def test_fixed_lines_do_not_leak_into_other_exercises(exercise):
    fixed_lines = {line.strip() for line in exercise.solution.splitlines() if line not in exercise.handout.splitlines()}
    assert fixed_lines
    for other_exercise in Course(exercise.course_directory).exercises:
        if other_exercise != exercise:
            for path in list_files(other_exercise.exercise_directory):
                text = path.read_text("utf-8")
                assert [line for line in fixed_lines if line in text] == [], path


def test_diagnosis_identifies_85_percent_of_reimplemented_bugs(get_answers):
    answers = get_answers("reimplemented")
    missed_defects = [answer.defect for answer in answers if answer.diagnosed_labels != answer.defect]
    assert len(answers) >= 100
    # A bug in a function that draws random numbers is named only if every failure matches, so some are missed.
    assert len(missed_defects) <= 0.15 * len(answers), missed_defects


def test_diagnosis_has_no_false_positives(get_answers):
    answers = get_answers("reimplemented") + get_answers("undeclared")
    false_positives = [
        (answer.defect, answer.diagnosed_labels) for answer in answers if not answer.diagnosed_labels <= answer.defect
    ]
    assert false_positives == []


def test_diagnosis_identifies_both_bugs_when_answer_has_two(get_answers):
    answers = [answer for answer in get_answers("reimplemented") if len(answer.defect) == 2]
    assert answers
    missed_labels = {label for answer in answers for label in answer.defect - answer.diagnosed_labels}
    assert missed_labels <= {"toss-reversed"}  # its function draws random numbers


def test_diagnosis_distinguishes_declared_bugs(get_answers, exercise):
    for answer in get_answers("declared", exercise):
        assert answer.diagnosed_labels == ({answer.defect.label} if answer.defect.kind != "update" else set())


def test_diagnosis_identifies_every_declared_bug_in_handout(get_answers, exercise):
    [handout] = get_answers("handout", exercise)
    diagnosable_labels = {bug.label for bug in exercise.declared_bugs if bug.kind != "update"}
    assert handout.diagnosed_labels == diagnosable_labels & set(exercise.config.handout_bug_labels)


def test_mutant_is_diagnosed_as_declared_bug_only_if_same_tasks_fail(get_answers):
    mutants = get_answers("mutant")
    declared_answers = {(answer.exercise.name, answer.defect.label): answer for answer in get_answers("declared")}
    for mutant in mutants:
        for label in mutant.diagnosed_labels:
            declared_answer = declared_answers[mutant.exercise.name, label]
            assert (mutant.defect.function, get_failed_tasks(mutant.result)) == (
                declared_answer.defect.function,
                get_failed_tasks(declared_answer.result),
            )
    assert sum(bool(mutant.diagnosed_labels) for mutant in mutants) < len(mutants) / 5
