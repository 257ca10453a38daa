import numpy as np
import pytest
from click.testing import CliRunner
from sklearn import metrics as sklearn_metrics

from reference import comparison, wrangling
from reference.__main__ import main


class FirstFeatureClassifier:
    def fit(self, X, y):
        self.X_train = X

    def scores(self, X):
        return X[:, 0]

    def predict(self, X):
        return X[:, 0] > 0.5


def run_cli(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


def test_compare_trains_and_evaluates_classifiers_on_same_split():
    y = np.arange(200) % 2
    X = np.random.default_rng(0).normal(size=(200, 2)) + y[:, None]
    classifiers = {"one": FirstFeatureClassifier(), "two": FirstFeatureClassifier()}
    evaluations = comparison.compare(X, y, classifiers, seed=3)
    X_train, X_test, _, y_test = wrangling.train_test_split(X, y, seed=3)
    for name, classifier in classifiers.items():
        np.testing.assert_array_equal(classifier.X_train, X_train)
        assert evaluations[name].metrics["auc"] == pytest.approx(sklearn_metrics.roc_auc_score(y_test, X_test[:, 0]))
        assert evaluations[name].metrics["recall"] == pytest.approx(
            sklearn_metrics.recall_score(y_test, X_test[:, 0] > 0.5)
        )


def test_compare_rejects_class_too_rare_to_split():
    with pytest.raises(ValueError, match="1 of the 12 labels"):
        comparison.compare(np.eye(12), [1] + [0] * 11)


def test_learn_defaults_to_generated_data():
    output = run_cli("learn")
    assert "baseline  0.5000" in output
    assert "accuracy  1.0000" in output


def test_compare_prints_metrics_and_plots_curves(tmp_path):
    rows = {
        line[:12].strip(): line[12:].split() for line in run_cli("compare", "--plot", tmp_path / "r.svg").splitlines()
    }
    assert all(0.85 < float(area) < 0.95 for area in rows["auc"])
    assert "logistic regression (AUC" in (tmp_path / "r.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(("name", "options"), [("Label", []), ("sick", ["--label", "SICK"])])
def test_label_column_is_selected_by_name(tmp_path, name, options):
    (tmp_path / "data.csv").write_text(f"{name};x\n1;1\n0;0\n0;0,01\n0;0\n", encoding="utf-8-sig")
    output = run_cli("learn", tmp_path / "data.csv", *options)
    assert "labels    column 1" in output
    assert "prior     0.2500" in output


@pytest.mark.parametrize(
    ("content", "options", "expected_message"),
    [
        ("a,b\n1,7\n", [], "holds 7.0"),
        ("a,b\n1,?\n", [], "line 2"),
        ("a,b\n1,1\n", ["--label", "c"], "no column named 'c'"),
        ("label,label\n1,1\n", [], "2 columns named"),
        ("a,b\n1,1\n", ["--plot", "curves"], ".png"),
    ],
)
def test_compare_reports_invalid_input(tmp_path, content, options, expected_message):
    (tmp_path / "data.csv").write_text(content, encoding="utf-8")
    assert expected_message in run_cli("compare", tmp_path / "data.csv", *options, status=2)
