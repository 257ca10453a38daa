"""Benchmark of the review page in Chromium: the time from the key for the next answer until that answer is painted."""

import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

from harness import GRADER_COMMAND, REPOSITORY_ROOT, Measurement, compare_to_maximum, start_command
from playwright.sync_api import sync_playwright

from grader.core.file_io import compute_digest
from grader.core.models import AnswerPart, Cell, ManualAnswer, SubmissionMetadata, SubmissionResult, TaskResult
from grader.course.config import ManualTask, RubricEntry
from grader.course.exercise import Course
from grader.gradebook.adjustments import Adjustment
from grader.gradebook.repository import Gradebook
from grader.reports.writer import ReportWriter

CLASS_SIZES = (200, 2000)
ANSWER_COUNT = 80
ANSWER_TEXT = r"Recall is $\frac{TP}{TP + FN}$, so a test that always answers *healthy* has none. " * 4
TIME_KEY_SCRIPT = """async (key) => {
  const startTime = performance.now();
  await new Promise((resolve) => {
    new MutationObserver((_, observer) => {
      if (document.body.dataset.busy === "false") resolve(observer.disconnect());
    }).observe(document.body, { attributes: true });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  });
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - startTime;
}"""


def write_gradebook(directory: Path, student_count: int) -> None:
    """Store a class in which every answer differs, and every second one is marked."""
    exercise = Course(REPOSITORY_ROOT).get_exercise("metrics")
    with Gradebook.open(directory, create=True) as gradebook:
        gradebook.store_manual_tasks("metrics", [ManualTask("why", 2, "Why?", (RubricEntry(2, "Correct"),))])
        marks = []
        for index in range(student_count):
            student_id, text = f"s{index}", f"{index}: {ANSWER_TEXT}"
            answer = ManualAnswer("why", "answered", compute_digest(text.encode()), (AnswerPart("markdown", text),))
            result = SubmissionResult(
                student_id,
                "metrics",
                "graded",
                max_score=10,
                tasks=tuple(TaskResult(name, 1, "passed") for name in "abcdef"),
                code=(Cell("metrics.py", 0, f"{exercise.solution}# {index}\n"),),
                handout=exercise.handout,
                answers=(answer,),
            )
            gradebook.store_result(result, SubmissionMetadata(), "digest")
            marks.append(Adjustment("points", student_id, "metrics", "1", work=answer.digest, task="why", author="A"))
        gradebook.record_adjustments(marks[::2])
        ReportWriter(gradebook).write_stale_reports()


def run_benchmark(directory: Path) -> Iterator[Measurement]:
    timings: dict[tuple[int, str], list[float]] = {(size, key): [] for size in CLASS_SIZES for key in "1n"}
    with sync_playwright() as playwright, ExitStack() as stack:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        pages = {}
        for size in CLASS_SIZES:
            write_gradebook(directory / str(size), size)
        for size in CLASS_SIZES:
            server = stack.enter_context(start_command(directory, *GRADER_COMMAND, "review", size))
            stack.callback(server.terminate)
            page = pages[size] = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(re.findall(r"http\S+", server.stdout.readline())[0])
            page.get_by_label("Your name", exact=True).fill("B")
            page.keyboard.press("Enter")
            page.wait_for_selector("#answer math")
        for _ in range(ANSWER_COUNT):  # the classes alternate, so that both meet the same load
            for size, key in timings:
                timings[size, key].append(pages[size].evaluate(TIME_KEY_SCRIPT, key))
    for (size, key), values in timings.items():
        action = "next answer" if key == "n" else "save a mark"
        print(f"{size:,} students, {action}: median {median(values):.0f} ms, 95% {quantiles(values, n=20)[-1]:.0f} ms")
    small_median, large_median = (median(timings[size, "n"]) for size in CLASS_SIZES)
    yield compare_to_maximum("Milliseconds to the next answer, 2,000 students", large_median, 100)
    # The margin is for noise.
    yield compare_to_maximum("Time to the next answer, 2,000 vs. 200 students", large_median / small_median, 1.1)
