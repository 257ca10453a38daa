"""The Mendlab grader and its notebook API: `setup`, `check`, `hint` and `demo`.

Every sandboxed process imports this module, so it has no top-level imports.
"""


def setup(files: dict[str, str]) -> None:
    """Load the public tests and data that a notebook's first cell embeds. `files` maps paths to base64 content."""
    from grader.workspace.notebook_api import set_up_notebook

    set_up_notebook(files)


def check() -> None:
    """Run the public tests on the notebook's current definitions, and display the first failure."""
    from grader.workspace.notebook_api import check_notebook

    check_notebook()


def hint() -> None:
    """Display the next hint for the current failure."""
    from grader.workspace.notebook_api import display_next_hint

    display_next_hint()


def demo() -> None:
    """Run the exercise's demo.py on the notebook's current definitions."""
    from grader.workspace.notebook_api import run_demo

    run_demo()
