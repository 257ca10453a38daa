"""Worksheets and downloads in the layout of Moodle 4.5."""

import csv
import zipfile
from pathlib import Path

import pytest

from grader.lms.moodle_worksheet import read_participants
from grader.lms.roster import read_grade_sheet
from tests.builders import CORRECT_SOURCE, DOUBLE_SOURCE, HANDOUT_SOURCE, make_zip, read_results

HEADER = (
    "Identifier,Full name,Email address,Status,Group,Grade,Maximum grade,Grade can be changed,"
    "Last modified (submission),Last modified (grade)"
)
SUBMITTED = "Submitted for grading -  - "
ON_TIME, LATE = "Monday, 2 March 2026, 4:00 PM", "Wednesday, 4 March 2026, 9:05 PM"
INDIVIDUALS = {
    "a": (SUBMITTED, "", ON_TIME),
    "b": ("Submitted for grading - 2 days 4 hours late -  - ", "", LATE),
    "c": ("Submitted for grading - Extension granted until: Thursday, 5 March 2026, 12:00 PM -  - ", "", LATE),
    "d": ("Draft (not submitted) -  - ", "", ON_TIME),
    "e": ("No submission - Assignment is overdue by: 3 days -  - ", "", "-"),
}
GROUPS = {
    login: (SUBMITTED, group, ON_TIME)
    for login, group in zip(
        "abcdef", ["Lab 1-11", "Lab 1-11", "Lab 11-1", "R&D_l'été", "Default group", "Default group"], strict=True
    )
}
GROUP_SOURCES = {
    "Lab 1-11_3": CORRECT_SOURCE,
    "Lab 11-1_1": DOUBLE_SOURCE,
    "Ramp;D lété_2": HANDOUT_SOURCE,
    "Default group": DOUBLE_SOURCE,
}


def write_worksheet(rows, first_number=1, grade_modified="-", header=HEADER):
    with Path("sheet.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header.split(","))
        for number, (login, (status, group, time)) in enumerate(rows.items(), first_number):
            identity = f"Participant {number}", f"Sample {login.upper()}", login
            writer.writerow([*identity, status, group, "", "100.00", "Yes", time, grade_modified])


def grade_download(commands, sources, *options, status=0):
    files = {f"{prefix}_assignsubmission_file/sums.py": source for prefix, source in sources.items()}
    Path("download.zip").write_bytes(make_zip(files))
    commands.grade("download.zip", *options, status=status)


def grade_individuals(commands, *options, status=0):
    sources = {f"Sample {letter}_{number}": CORRECT_SOURCE for number, letter in enumerate("ABCD", 1)}
    grade_download(commands, sources, *options, status=status)


def export(commands, *options, status=0):
    return commands.export("sheet.csv", "Email address", "Grade", *options, status=status)


def read_pages():
    with zipfile.ZipFile("out-feedback.zip") as archive:
        return {name.partition("_assign")[0]: archive.read(name).decode() for name in archive.namelist()}


@pytest.fixture(params=[(), ("--roster", "sheet.csv")], ids=["without-roster", "with-roster"])
def roster_options(request):
    return request.param


def test_groups_get_their_own_mark_and_one_page(commands, roster_options):
    write_worksheet(GROUPS)
    grade_download(commands, GROUP_SOURCES, *roster_options)
    assert export(commands) == {"a": 100, "b": 100, "c": 50, "d": 0, "e": 50, "f": 50}
    assert list(read_pages()) == list(GROUP_SOURCES)[:3]
    assert "Moodle addresses it by group id" in commands.output


def test_group_page_omits_comment_for_one_member(commands):
    write_worksheet(GROUPS)
    grade_download(commands, GROUP_SOURCES, "--roster", "sheet.csv")
    commands.run("adjust", "out", "--student", "a", "--comment", "Private")
    export(commands)
    assert read_pages()["Lab 1-11_3"] == "Lab 1-11 sums " and "The page of Sample A (1)" in commands.output


def test_groups_with_same_entry_name_get_no_mark(commands):
    write_worksheet(
        {"a": (SUBMITTED, "A_1", ON_TIME), "b": (SUBMITTED, "A 1", ON_TIME), "c": (SUBMITTED, "B", ON_TIME)}
    )
    grade_download(commands, {"A 1_7": CORRECT_SOURCE, "B_8": CORRECT_SOURCE})
    assert export(commands) == {"c": 100} and "could be the group" in commands.output


def test_times_extensions_and_drafts_come_from_worksheet(commands, roster_options):
    write_worksheet(INDIVIDUALS)
    grade_individuals(commands, *roster_options)
    commands.run("adjust", "out", "--due", "2026-03-02 17:00 Europe/Berlin", "--penalty", "10%/day")
    assert export(commands) == {"a": 100, "b": 70, "c": 100, "d": 100}
    assert "(4) has a grade that needs review: Moodle lists this work as a draft" in commands.output
    assert read_results(Path("out"))["2"]["late"] == "2 days 4 hours 5 minutes late"


def test_work_changed_after_download_gets_no_mark(commands):
    write_worksheet(INDIVIDUALS)
    grade_individuals(commands, "--roster", "sheet.csv")
    write_worksheet(INDIVIDUALS | {"a": (SUBMITTED, "", LATE)})
    assert "a" not in export(commands) and "changed their submission after" in commands.output


def test_other_assignments_worksheet_is_refused(commands, roster_options):
    write_worksheet(INDIVIDUALS)
    grade_individuals(commands, *roster_options)
    write_worksheet(INDIVIDUALS, first_number=50)
    assert export(commands, status=2) is None and "another assignment" in commands.output
    grade_individuals(commands, "--roster", "sheet.csv", status=2)


def test_other_group_assignments_worksheet_is_refused(commands):
    grade_download(commands, GROUP_SOURCES)
    write_worksheet({login: ("No submission", group, "-") for login, (_, group, _) in GROUPS.items()}, first_number=50)
    assert export(commands, status=2) is None and "another assignment" in commands.output


def test_scale_is_named_as_cause(commands):
    write_worksheet(INDIVIDUALS, header=HEADER.replace("Maximum grade", "Scale"))
    grade_individuals(commands, "--roster", "sheet.csv")
    assert export(commands, status=2) is None and "graded on a scale" in commands.output


def test_overridden_student_without_submission_gets_page(commands):
    write_worksheet(INDIVIDUALS)
    grade_individuals(commands, "--roster", "sheet.csv")
    commands.run("adjust", "out", "--student", "e", "--override", "50%", "--reason", "Oral", "--comment", "Well done")
    assert export(commands)["e"] == 50 and read_pages()["Sample E_5"] == "5 sums Well done"


def test_stale_worksheet_is_refused(commands):
    write_worksheet(INDIVIDUALS)
    grade_individuals(commands)
    assert export(commands) == export(commands)
    assert "First upload out.csv as grades, then out-feedback.zip" in commands.output
    commands.run("adjust", "out", "--student", "1", "--override", "1", "--reason", "Appeal")
    assert export(commands, status=2) is None and "is stale" in commands.output
    assert export(commands, "--not-uploaded")["a"] == 50
    commands.run("adjust", "out", "--undo", "1")
    assert export(commands, status=2) is None
    write_worksheet(INDIVIDUALS, grade_modified=LATE)
    assert export(commands)["a"] == 100


@pytest.mark.parametrize(
    ("header", "status", "time"),
    [
        (
            "ID;Bestwertung;Status;Zuletzt geändert (Abgabe)",
            "Entwurf (nicht abgegeben) - Verlängert bis: ",
            "Montag, 2. März 2026, 00:05",
        ),
        (
            "Identifiant;Note maximale;Statut;Dernière modification (travail remis)",
            "Brouillon - Prolongation : ",
            "lundi 2 mars 2026, 00:05",
        ),
        (
            "Identificador;Calificación máxima;Estado;Última modificación (entrega)",
            "Borrador - Prórroga hasta: ",
            "lunes, 2 de marzo de 2026, 00:05",
        ),
        (
            "Identifier;Maximum grade;Status;Last modified (submission)",
            "Draft - Extension granted until: ",
            "Monday, March 2, 2026, 12:05 AM",
        ),
    ],
)
def test_worksheet_is_read_in_each_language(tmp_path, header, status, time):
    (tmp_path / "sheet.csv").write_text(f"{header}\nP 7;10,00;{status}{time};{time}\n", encoding="utf-8")
    participant = read_participants(read_grade_sheet(tmp_path / "sheet.csv"))["7"]
    assert (participant.submitted, participant.extension) == ("2026-03-02T00:05:00",) * 2
    assert participant.is_draft and not participant.is_late
