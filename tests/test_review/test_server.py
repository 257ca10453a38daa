"""The review server's access control, and its operations without a browser."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.core.models import Decision
from grader.gradebook.repository import Gradebook
from grader.reports.rendering import render_markdown
from tests.review_builders import start_review_server
from tests.sample_results import make_result, publish_results


def get_grade(directory, student_id):
    with Gradebook.open(directory, access="adjustments") as gradebook:
        return gradebook.get_grades(student_id)[0]


def test_server_refuses_requests_without_token_or_from_elsewhere(server, output_directory):
    listeners = [item.laddr for item in psutil.Process(server.process.pid).net_connections() if item.status == "LISTEN"]
    assert listeners == [("127.0.0.1", server.port)]
    body = json.dumps({"author": "A", "changes": [{"student": "blank", "bonus": "1"}]}).encode()
    path = f"/api/adjust?token={server.token}"
    for request in [
        ("/",),
        ("/?token=%C3%A9",),
        ("/assets/wrong/main.js",),
        ("/api/adjust", body),
        (path[:-1], body),
        (path, body, {"Origin": "http://127.0.0.1:1"}),
        (path, body, {"Origin": "null"}),
        (path, body, {"Host": "localhost.example", "Origin": "http://localhost.example"}),
    ]:
        assert server.send_request(*request)[0] == 403, request
    assert get_grade(output_directory, "blank").bonus == 0
    assert server.send_request(path, b'{"author": " "}')[0] == 400
    tunnel_headers = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    status, headers, _ = server.send_request(path, body, tunnel_headers)
    assert status == 200 and "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]


def test_only_one_of_simultaneous_marks_is_recorded_and_removed_item_unmarks(server, output_directory):
    answer = {"exercise": "sums", "task": "explain", "students": ["s00", "twin"]}
    item = server.call_api("overview")["questions"][0]["rubric"][0]
    mark = answer | {
        "revision": server.call_api("answer", **answer)["mark"]["revision"],
        "points": "",
        "items": [item["id"]],
    }

    def save_mark(author):
        return server.send_request(f"/api/mark?token={server.token}", json.dumps(mark | {"author": author}).encode())[0]

    with ThreadPoolExecutor() as executor:
        assert sorted(executor.map(save_mark, "ABCDE")) == [200, 409, 409, 409, 409]
    assert get_grade(output_directory, "twin").score == 4
    removal = {"exercise": "sums", "task": "explain", "original": item, "remove": True, "author": "A"}
    numbers = server.call_api("rubric", **removal)["recorded"]
    assert get_grade(output_directory, "twin").status == "unmarked"
    assert "just changed" in server.call_api("rubric", 400, **removal)
    server.call_api("undo", numbers=numbers, author="B")
    assert get_grade(output_directory, "twin").score == 4


def test_listed_actions_settle_decisions(tmp_path):
    decision = Decision("sandbox-rule", "A rule lowered the mark.", ("recall",))
    publish_results(
        tmp_path,
        make_result("accepted", decisions=(decision,)),
        make_result("rejected", decisions=(decision,)),
        make_result("flagged", flags=("It has another student's variant.",)),
    )
    with start_review_server(tmp_path) as server:
        rows = {row["student"]: row for item in server.call_api("decisions")["decisions"] for row in item["rows"]}
        for student_id, action_index in (("accepted", 0), ("rejected", 1), ("flagged", 0)):
            server.call_api("adjust", author="A", changes=rows[student_id]["actions"][action_index]["changes"])
        assert server.call_api("decisions")["decisions"] == []
        assert [get_grade(tmp_path, student_id).score for student_id in ("accepted", "rejected")] == [10, 7.5]

        override = {"student": "flagged", "override": "5", "reason": "Agreed with the student"}
        numbers = server.call_api("adjust", author="A", changes=[override])["recorded"]
        server.call_api("adjust", 409, author="B", changes=[override | {"override": "6"}])
        server.call_api("adjust", author="B", changes=[override | {"override": "6"}], replace=numbers)
        assert get_grade(tmp_path, "flagged").score == 6


def test_version_1_gradebook_opens_whole(tmp_path):
    sample_directory = Path(__file__).parent.parent / "test_compatibility/format_1"
    with closing(sqlite3.connect(tmp_path / "gradebook.sqlite")) as connection:
        connection.executescript((sample_directory / "gradebook.sql").read_text(encoding="utf-8"))
        connection.execute("PRAGMA user_version = 1")
        (adjustment_count,) = connection.execute("SELECT count(*) FROM adjustments").fetchone()
    expected_rows = json.loads((sample_directory / "expected/results.json").read_bytes())["results"]
    with start_review_server(tmp_path) as server:
        assert sum(len(entry["numbers"]) for entry in server.call_api("history")["entries"]) == adjustment_count
        for row in expected_rows:
            standing = server.call_api("student", student=row["student"], exercise=row["exercise"])["standing"]
            if row["score"] is not None:
                assert float(standing.split(" / ")[0]) == pytest.approx(row["score"], abs=0.005)


@pytest.mark.parametrize(
    ("text", "expected_html"),
    [
        (r"$x_1^2$", "<msubsup>"),
        (r"\(x^2\) and \[ \frac{1}{2} \]", '<math display="block"><mfrac>'),
        ("\\begin{align}\na &= b \\\\[2pt]\nc &= d\n\\end{align}", "<mtable"),
        (r"$\nosuchcommand < 1$", r"$\nosuchcommand &lt; 1$"),
        ("It costs $5 or $6.", "It costs $5 or $6."),
        ("```\nre.match('\\(a\\)')\n```", "\\(a\\)"),
    ],
)
def test_formula_is_rendered_or_shown_as_source(text, expected_html):
    assert expected_html in render_markdown(text)


MARKDOWN_FRAGMENTS = [
    "<script>",
    "<img src=x>",
    "![",
    "[",
    "](",
    "x",
    ")",
    "$",
    "$$",
    r"\text{",
    "}",
    "`",
    "\n",
    '"',
    "&lt;",
    "|",
    "<a:b>",
]


@given(st.lists(st.sampled_from(MARKDOWN_FRAGMENTS), max_size=15))
def test_markdown_never_yields_an_active_element(fragments):
    html = render_markdown("".join(fragments))
    assert not any(tag in html for tag in ("<script", "<img", "<a ", "<a:"))
