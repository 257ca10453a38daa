"""`grader new --from SOURCE.ipynb`: converts an nbgrader or otter-grader source notebook to an exercise."""
