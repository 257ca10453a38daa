"""The HTML reports in Chromium: accessibility, layout and the script of index.html."""

import pytest
from axe_playwright_python.sync_playwright import Axe

from grader.core.models import Student
from tests.sample_results import make_result, make_ungraded_result, publish_results


@pytest.fixture(scope="module")
def output_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("class")
    passing_results = [make_result(f"s{index:03}", failed_tasks=()) for index in range(2, 130)]
    failing_results = [
        make_result(failed_tasks=("counts", "recall")),
        make_result(exercise="roc", code=(), hidden=(), public=()),
        make_ungraded_result("zé #1", "needs-review"),
    ]
    publish_results(directory, *failing_results, *passing_results, students=[Student("s129", "Zoë Sample")])
    return directory


@pytest.mark.parametrize(
    ("relative_path", "width", "color_scheme"),
    [
        ("feedback/s001.html", 1200, "light"),
        ("feedback/s001.html", 340, "dark"),
        ("staff/s001.html", 340, "light"),
        ("index.html", 340, "dark"),
    ],
)
def test_page_is_accessible_self_contained_and_fits_viewport(
    browser, output_directory, relative_path, width, color_scheme
):
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=color_scheme) as page:
        requested_urls = []
        page.on("request", lambda request: requested_urls.append(request.url))
        page.goto((output_directory / relative_path).as_uri())
        if relative_path == "index.html":
            page.fill("#search", "s00")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []
        assert requested_urls == [page.url]


def test_index_table_filters_and_sorts_rows_beyond_first_page(browser, output_directory):
    with browser.new_page() as page:
        page.goto((output_directory / "index.html").as_uri())
        rows = page.locator("tbody tr")
        assert rows.count() == 100
        page.click("#more")
        assert rows.count() == 131
        page.get_by_role("button", name="Mark").click()
        assert page.locator("tbody td:nth-child(3)").all_inner_texts()[:4] == [
            "needs review",
            "5 / 10",
            "7.5 / 10",
            "10 / 10",
        ]
        page.fill("#search", "sample zoe")
        assert rows.count() == 1 and "s129" in rows.inner_text()
        page.fill("#search", "")
        page.check("#undecided")
        rows.get_by_role("link").click()
        page.get_by_role("link", name="What the student sees").click()
        assert page.inner_text("h1") == "zé #1"
