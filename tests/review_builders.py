"""A course with manual tasks, students' answers to it, and a running `grader review`."""

import base64
import json
import re
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager

from tests.builders import CORRECT_SOURCE

MANUAL_CONFIG = """
[[manual]]
name = "explain"
points = 3
prompt = "Why is $\\\\sum_i x_i$ not `max(xs)`?"
rubric = [{ points = 2, text = "Names the sum" }, { points = 1, text = "Gives an example" }]

[[manual]]
name = "figure"
points = 1
kind = "plot"
prompt = "Plot the running total."
"""
SVG_SOURCE = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>'
SVG_URL = f"data:image/svg+xml;base64,{base64.b64encode(SVG_SOURCE.encode()).decode()}"


def make_cell(source, cell_type="markdown", **fields):
    return {"cell_type": cell_type, "metadata": {}, "source": source, **fields}


def make_output(data):
    return {"output_type": "display_data", "metadata": {}, "data": data}


def fill_notebook(handout_json, text=None, outputs=None, source=CORRECT_SOURCE):
    """Return the handout's notebook with `source` as its code, `text` as one answer and `outputs` as the other."""
    notebook = json.loads(handout_json)
    cells = [cell for cell in notebook["cells"] if not cell["id"].startswith("code-")]
    for cell in cells:
        if text is not None and "Write your answer" in "".join(cell["source"]):
            cell["source"] = text
        if outputs is not None and "Write the code for your plot" in "".join(cell["source"]):
            cell |= {"source": "running_total = [1, 3, 7]", "outputs": outputs}
    return json.dumps(notebook | {"cells": [make_cell(source, "code", outputs=[]), *cells]})


class ReviewServer:
    def __init__(self, process):
        self.process = process
        first_line = process.stdout.readline()
        match = re.search(r"(http://127\.0\.0\.1:(\d+))/\?token=(\S+)", first_line)
        assert match, first_line + process.stdout.read()
        self.url, self.origin, self.port, self.token = match[0], match[1], int(match[2]), match[3]

    def send_request(self, path, body=None, headers=None):
        """Return the status, the headers and the text of the response."""
        request = urllib.request.Request(self.origin + path, body, headers or {})
        try:
            response = urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=120)
        except urllib.error.HTTPError as error:
            response = error
        with response:
            return response.status, response.headers, response.read().decode()

    def call_api(self, operation, expected_status=200, **payload):
        status, _, text = self.send_request(f"/api/{operation}?token={self.token}", json.dumps(payload).encode())
        assert status == expected_status, text
        return text if status == 400 else json.loads(text)

    def stop(self):
        self.process.terminate()
        assert self.process.wait(timeout=120) == 0


@contextmanager
def start_review_server(output_directory):
    command = [sys.executable, "-m", "grader", "review", str(output_directory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield ReviewServer(process)
        finally:
            process.kill()
