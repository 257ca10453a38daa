"""Runs the mutants of pandas and scikit-learn solutions that are written in different styles."""

from pathlib import Path

import pytest

from grader.course.declared_bugs import apply_bugs
from grader.course.notebook_script import NOTEBOOK_HEADER
from grader.mutation.operators.mutation_generator import generate_mutations

pytestmark = pytest.mark.filterwarnings("ignore")

EXPECTED_OPERATORS = {
    "method_chains": "join-kind duplicate-keep sort-order loc-iloc discarded-result ddof lost-grouping stale-index",
    "named_steps": "join-kind discarded-result fit-on-test fit-on-all score-on-train lost-stratify ddof best-fold",
    "top_level": "fit-on-test score-on-train lost-shuffle lost-step overwritten dedented pandas-old-default",
}
SETUP = """\
import numpy as np
import pandas as pd
from sklearn import calibration, cluster, ensemble, linear_model, metrics, model_selection, preprocessing, tree
table = pd.DataFrame({"key": ["a 1", "b 2", "a 1"], "x": [1.0, 2.0, 4.0], "y": [0, 1, 1]})
X, y = np.arange(24.0).reshape(12, 2), np.arange(12) % 2
def run_sample():
    return """
# Together with the sample solutions, these cover each removed feature that an operator inserts.
CURRENT_CALLS = [
    "table.x.sort_values(), table.x.values, table.x.is_monotonic_increasing, table.at[0, 'x']",
    "table.dropna(axis=1), (table[['x', 'y']] > 1).any(axis=1), table.key.str.split(' ', n=1)",
    "table.pivot(index='x', columns='y', values='key'), pd.concat([table, table], axis=1)",
    "table.duplicated(keep='last'), table.x.between(1, 2, inclusive='neither'), table.to_dict(orient='records')",
    "pd.read_csv(__import__('io').StringIO('a'), on_bad_lines='skip').shape",
    "cluster.AgglomerativeClustering(metric='euclidean').fit(X)",
    "ensemble.BaggingClassifier(estimator=None, n_estimators=1).fit(X, y)",
    "calibration.CalibratedClassifierCV(estimator=None, cv=2).fit(X, y)",
    "linear_model.LogisticRegression(penalty=None).fit(X, y)",
    "linear_model.SGDClassifier(loss='log_loss').fit(X, y)",
    "ensemble.GradientBoostingRegressor(loss='squared_error', n_estimators=1).fit(X, y)",
    "tree.DecisionTreeRegressor(criterion='squared_error').fit(X, y)",
    "tree.DecisionTreeRegressor(criterion='absolute_error').fit(X, y)",
]


def read_solution(name):
    source = (Path(__file__).with_name("data_science_solutions") / f"{name}.py").read_text(encoding="utf-8")
    return f"{NOTEBOOK_HEADER}\n{source}" if name == "top_level" else source


def run_solution(source):
    """Return the text of the results, or the exception."""
    namespace = {}
    try:
        exec(source, namespace)
        return repr(namespace["run_sample"]())
    except Exception as error:
        return error


@pytest.mark.parametrize("name", EXPECTED_OPERATORS)
def test_typical_mistakes_run_and_change_the_results(name):
    source = read_solution(name)
    expected, bugs = run_solution(source), generate_mutations(source)
    assert isinstance(expected, str)
    for bug in bugs:
        compile(apply_bugs(source, [bug]), bug.label, "exec")
    for operator in EXPECTED_OPERATORS[name].split():
        mutants = (apply_bugs(source, [bug]) for bug in bugs if bug.operator == operator and bug.is_plausible)
        assert any(isinstance(result, str) and result != expected for result in map(run_solution, mutants)), operator


@pytest.mark.parametrize(
    "source",
    [*map(read_solution, EXPECTED_OPERATORS), *(SETUP + call for call in CURRENT_CALLS)],
    ids=[*EXPECTED_OPERATORS, *CURRENT_CALLS],
)
def test_removed_feature_fails_on_installed_version(source):
    expected = run_solution(source)
    if "unexpected keyword argument 'penalty'" in str(expected):
        pytest.skip("this release of scikit-learn has removed the current form too")
    bugs = [bug for bug in generate_mutations(source) if bug.operator.startswith(("pandas-", "sklearn-", "groupby-"))]
    assert isinstance(expected, str)
    assert bugs
    for bug in bugs:
        result = run_solution(apply_bugs(source, [bug]))
        if bug.operator == "pandas-old-default":
            assert result != expected
        else:
            assert isinstance(result, AttributeError | TypeError | ValueError), bug.explanation


def test_deleted_statement_leaves_cell_markers():
    source = read_solution("top_level")
    assert {apply_bugs(source, [bug]).count("# %%") for bug in generate_mutations(source)} == {source.count("# %%")}


def test_top_level_hint_names_the_computed_variable():
    hints = {bug.label: bug.hints[0] for bug in generate_mutations("LIMIT = 5\ntotal = a - b\naxes.grid()\n")}
    assert hints["lost-step.module.1"] == "Look at the lines that use `axes`."
    assert hints["sign.module.1"] == "Look at the lines that compute `total`."
    assert hints["constant.module.1"] == "Look at the lines outside the functions."


def test_methods_of_strings_and_dictionaries_are_not_taken_for_pandas():
    source = "import pandas\ndef f(names, counts):\n    return ' '.join(names).count('a'), counts.values()\n"
    assert {bug.operator for bug in generate_mutations(source)} <= {
        "similar-function",
        "swapped-values",
        "wrong-text",
        "python-old-name",
    }
