"""The exercises that the benchmarks grade, described independently of any grader."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

# Replaced by the student's index in every cell, so that no two submissions have the same syntax tree.
STUDENT_PLACEHOLDER = "STUDENT"


@dataclass(frozen=True)
class Task:
    """One function, worth one point. Each bug replaces one text in `source` with another."""

    name: str
    source: str
    declared_bug: tuple[str, str]
    undeclared_bug: tuple[str, str]
    test_bodies: list[str]


@dataclass(frozen=True)
class Workload:
    exercise_name: str
    import_cell: str
    tasks: list[Task]
    test_header: str = "from pytest import approx\n"
    # For each fixture that the test bodies may use, the expression that creates it.
    fixtures: dict[str, str] = field(default_factory=dict)
    packages: tuple[str, ...] = ()
    data_files: dict[str, Callable[[], str]] = field(default_factory=dict)
    # The students' own use of their functions. A script has these cells under `if __name__ == "__main__":`.
    usage_cells: tuple[str, ...] = ()
    has_bugs: bool = True
    # If not 0, one student in `hang_interval` has an infinite loop in the last function.
    hang_interval: int = 0


# For each function: the correct expression, one with a declared bug, and one with an undeclared bug.
_VECTOR_EXPRESSIONS = {
    "l1_norm": ("np.sum(np.abs(a - b))", "np.abs(np.sum(a - b))", "np.sum(np.abs(a + b))"),
    "l2_norm": ("np.sqrt(np.sum((a - b) ** 2))", "np.sum((a - b) ** 2)", "np.sqrt(np.sum((a - b) ^ 2))"),
    "cosine": ("a @ b / np.sqrt((a @ a) * (b @ b))", "a @ b / ((a @ a) * (b @ b))", "a @ b / np.sqrt(a @ a)"),
    "residuals": ("a - b", "b - a", "np.abs(a - b)[1:]"),
    "blend": ("0.25 * a + 0.75 * b", "0.75 * a + 0.25 * b", "0.25 * a + np.float(0.75) * b"),
}
_VECTOR_FUNCTION = '''def {name}(a, b):
    """Compare two vectors of the same length."""
    left_STUDENT = np.asarray(a, dtype=float)
    right_STUDENT = np.asarray(b, dtype=float)
    a, b = left_STUDENT, right_STUDENT
    return {expression}
'''
_VECTOR_SIZES = (4, 6, 8, 12)


def make_literal_tests(name: str, expression: str, repeat_count: int = 1) -> list[str]:
    """Return test bodies whose inputs and expected values are literals."""
    rng = np.random.default_rng(len(name))
    pairs = (rng.normal(size=(2, size)).round(2) for size in _VECTOR_SIZES * repeat_count)
    return [
        f"assert {name}({a.tolist()}, {b.tolist()}) == approx({eval(expression, {'np': np, 'a': a, 'b': b}).tolist()})"
        for a, b in pairs
    ]


def make_random_tests(name: str, expression: str) -> list[str]:
    """Return test bodies that draw their inputs from the suite's global generator, which is therefore state."""
    return [
        f"a, b = rng.normal(size=(2, {size}))\nassert {name}(a, b) == approx({expression})" for size in _VECTOR_SIZES
    ]


def make_vector_workload(make_tests: Callable[[str, str], list[str]]) -> Workload:
    tasks = [
        Task(
            name,
            _VECTOR_FUNCTION.format(name=name, expression=correct),
            (correct, declared),
            (correct, undeclared),
            make_tests(name, correct),
        )
        for name, (correct, declared, undeclared) in _VECTOR_EXPRESSIONS.items()
    ]
    return Workload("vectors", "import numpy as np\n", tasks)


@cache
def make_customer_csv() -> str:
    """Return 5,000 generated customers. 5% have no income, and `churned` depends on the other columns."""
    rng, row_count = np.random.default_rng(0), 5000
    regions = rng.choice(["north", "south", "east", "west"], row_count)
    ages = rng.integers(18, 80, row_count)
    incomes = rng.lognormal(10.5, 0.5, row_count).round()
    months = rng.integers(1, 73, row_count)
    charges = rng.normal(60, 20, row_count).clip(10).round(2)
    has_churned = rng.logistic(size=row_count) < 0.05 * (charges - 60) - 0.05 * (months - 20) - 0.01 * (ages - 50)
    income_texts = np.where(rng.random(row_count) < 0.05, "", incomes.astype(str))
    text = io.StringIO()
    print("customer_id,region,age,income,months,charge,churned", file=text)
    for row in zip(range(row_count), regions, ages, income_texts, months, charges, 1 * has_churned, strict=True):
        print(*row, sep=",", file=text)
    return text.getvalue()


def make_large_customer_csv() -> str:
    """Return the customers repeated to a size of 200 MB."""
    header, rows = make_customer_csv().split("\n", 1)
    return f"{header}\n{rows * (200_000_000 // len(rows))}"


_CHURN_TASKS = [
    Task(
        "fill_income",
        '''def fill_income(table):
    """Return a copy of the table in which each missing income is the median income."""
    filled_STUDENT = table.copy()
    filled_STUDENT["income"] = table["income"].fillna(table["income"].median())
    return filled_STUDENT
''',
        (".median()", ".mean()"),
        ('table["income"].median()', "0"),
        [
            'expected = customers.fillna({"income": customers["income"].median()})\n'
            "pd.testing.assert_frame_equal(fill_income(customers), expected)",
            'table = customers.copy()\nfill_income(table)\nassert table["income"].isna().any()',
        ],
    ),
    Task(
        "churn_by_region",
        '''def churn_by_region(table):
    """Return the churn rate of each region, highest first."""
    rates_STUDENT = table.groupby("region")["churned"].mean()
    return rates_STUDENT.sort_values(ascending=False)
''',
        ("ascending=False", "ascending=True"),
        (".mean()", ".sum()"),
        [
            'expected = customers.loc[customers["region"] == "north", "churned"].mean()\n'
            'assert churn_by_region(customers)["north"] == approx(expected)',
            "rates = churn_by_region(customers)\nassert len(rates) == 4\nassert rates.is_monotonic_decreasing",
        ],
    ),
    Task(
        "split_customers",
        '''def split_customers(table):
    """Return a training table and a test table of 20%, stratified by churn."""
    labels_STUDENT = table["churned"]
    return train_test_split(table, test_size=0.2, stratify=labels_STUDENT, random_state=0)
''',
        ("test_size=0.2", "train_size=0.2"),
        ("stratify=", "strata="),
        [
            "train, test = split_customers(customers)\nassert (len(train), len(test)) == (4000, 1000)\n"
            "assert set(train.index).isdisjoint(test.index)",
            "train, test = split_customers(customers)\n"
            'assert test["churned"].mean() == approx(train["churned"].mean(), abs=0.001)',
        ],
    ),
    Task(
        "fit_model",
        '''def fit_model(X, y):
    """Return a fitted pipeline that standardizes the features for a logistic regression."""
    model_STUDENT = make_pipeline(StandardScaler(), LogisticRegression())
    return model_STUDENT.fit(X, y)
''',
        ("StandardScaler(), ", ""),
        (".fit(X, y)", ""),
        [
            'model = fit_model(customers[FEATURES][:4000], customers["churned"][:4000])\n'
            'assert model.score(customers[FEATURES][4000:], customers["churned"][4000:]) > 0.7',
            'model = fit_model(customers[FEATURES], customers["churned"])\n'
            "assert model.predict_proba(customers[FEATURES]).shape == (5000, 2)\n"
            "assert model[0].mean_ == approx(customers[FEATURES].mean().to_numpy())",
        ],
    ),
    Task(
        "evaluate_predictions",
        '''def evaluate_predictions(y_true, y_predicted):
    """Return the precision and the recall."""
    precision_STUDENT = precision_score(y_true, y_predicted)
    return {"precision": precision_STUDENT, "recall": recall_score(y_true, y_predicted)}
''',
        ("recall_score(y_true, y_predicted)", "recall_score(y_predicted, y_true)"),
        ("= precision_score(", "= recall_score("),
        [
            "scores = evaluate_predictions([1, 1, 1, 1, 0, 0], [1, 0, 0, 0, 1, 0])\n"
            'assert scores == approx({"precision": 0.5, "recall": 0.25})',
            'predicted = (customers["charge"] > 70).astype(int)\n'
            'expected = predicted[customers["churned"] == 1].mean()\n'
            'assert evaluate_predictions(customers["churned"], predicted)["recall"] == approx(expected)',
        ],
    ),
]
_CHURN_IMPORTS = """import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, recall_score
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
"""
_CHURN_USAGE_CELLS = (
    'data = fill_income(pd.read_csv("customers.csv"))\nprint(churn_by_region(data))\n',
    'columns = ["age", "months", "charge"]\n'
    "training, held_out = split_customers(data)\n"
    'fitted = fit_model(training[columns], training["churned"])\n'
    'print(evaluate_predictions(held_out["churned"], fitted.predict(held_out[columns])))\n',
)
# Bounded by CPU time instead of an iteration count, so that it takes the same time on every machine.
_BOOTSTRAP_CELL = """import time

accuracies, deadline = [], time.process_time() + 2.5
while time.process_time() < deadline:
    sample = training.sample(frac=1, replace=True)
    accuracies.append(fit_model(sample[columns], sample["churned"]).score(held_out[columns], held_out["churned"]))
print(pd.Series(accuracies).describe())
"""
_LARGE_FILE_TASK = Task(
    "read_mean_charge",
    '''def read_mean_charge(path):
    """Return the mean of the file's `charge` column."""
    charges_STUDENT = pd.read_csv(path, usecols=["charge"])["charge"]
    return charges_STUDENT.mean()
''',
    (".mean()", ".median()"),
    (".mean()", ".sum()"),
    ['assert read_mean_charge("history.csv") == approx(customers["charge"].mean())'],
)

NUMPY_WORKLOAD = make_vector_workload(make_literal_tests)
PANDAS_WORKLOAD = Workload(
    "churn",
    _CHURN_IMPORTS,
    _CHURN_TASKS,
    test_header='import pandas as pd\nfrom pytest import approx\n\nFEATURES = ["age", "months", "charge"]\n',
    fixtures={"customers": 'pd.read_csv("customers.csv")'},
    packages=("pandas", "sklearn"),
    data_files={"customers.csv": make_customer_csv},
    usage_cells=_CHURN_USAGE_CELLS,
)
WORKLOADS = {
    "numpy": NUMPY_WORKLOAD,
    "stateful": replace(
        make_vector_workload(make_random_tests),
        test_header="import numpy as np\nfrom pytest import approx\n\nrng = np.random.default_rng(0)\n",
    ),
    "pandas": PANDAS_WORKLOAD,
    "slow-cells": replace(PANDAS_WORKLOAD, usage_cells=(*_CHURN_USAGE_CELLS, *[_BOOTSTRAP_CELL] * 4), has_bugs=False),
    "large-data": replace(
        PANDAS_WORKLOAD,
        tasks=[*_CHURN_TASKS, _LARGE_FILE_TASK],
        data_files=PANDAS_WORKLOAD.data_files | {"history.csv": make_large_customer_csv},
    ),
    "many-tests": make_vector_workload(lambda name, expression: make_literal_tests(name, expression, repeat_count=25)),
    "hanging": replace(NUMPY_WORKLOAD, hang_interval=10),
}
