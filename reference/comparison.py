"""Comparison of classifiers that are trained and evaluated on the same train/test split."""

from collections.abc import Mapping
from os import PathLike
from typing import NamedTuple, Protocol

from numpy.typing import ArrayLike

from reference import metrics
from reference._validation import Seed, as_dataset
from reference.classifiers import LogisticRegression, Perceptron
from reference.roc import Curve, auc, roc_curve
from reference.wrangling import train_test_split

METRICS = (metrics.accuracy, metrics.precision, metrics.recall, metrics.specificity, metrics.f1)


class Classifier(Protocol):
    """The interface that `compare` requires. `predict` returns 0/1 labels, and higher scores indicate class 1."""

    def fit(self, X: ArrayLike, y: ArrayLike) -> object: ...
    def predict(self, X: ArrayLike) -> ArrayLike: ...
    def scores(self, X: ArrayLike) -> ArrayLike: ...


class Evaluation(NamedTuple):
    """The results of one classifier on the test rows."""

    counts: metrics.Counts
    metrics: dict[str, float]  # accuracy, precision, recall, specificity, f1 and auc
    curve: Curve


def compare(
    X: ArrayLike,
    y: ArrayLike,
    classifiers: Mapping[str, Classifier] | None = None,
    *,
    test_share: float = 0.25,
    seed: Seed = 0,
) -> dict[str, Evaluation]:
    """Fit and evaluate each classifier on one stratified split. Defaults to a perceptron and logistic regression."""
    features, positives = as_dataset(X, y)
    X_train, X_test, y_train, y_test = train_test_split(features, positives.astype(int), test_share, seed=seed)
    if y_train.min() == y_train.max() or y_test.min() == y_test.max():
        raise ValueError(
            f"{positives.sum()} of the {len(positives)} labels are 1, which cannot put both classes in both the "
            "training and the test rows. Give more rows of the rarer class."
        )
    if classifiers is None:
        classifiers = {"perceptron": Perceptron(seed=seed), "logistic regression": LogisticRegression()}
    evaluations = {}
    for name, classifier in classifiers.items():
        classifier.fit(X_train, y_train)
        predicted = classifier.predict(X_test)
        curve = roc_curve(y_test, classifier.scores(X_test))
        metric_values = {metric.__name__: float(metric(y_test, predicted)) for metric in METRICS}
        metric_values["auc"] = auc(curve.fpr, curve.tpr)
        evaluations[name] = Evaluation(metrics.confusion_counts(y_test, predicted), metric_values, curve)
    return evaluations


def plot_curves(evaluations: Mapping[str, Evaluation], path: str | PathLike[str]) -> None:
    """Save the ROC curves to `path`, whose suffix selects the format. Requires matplotlib (the `plot` extra)."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(5, 5), layout="constrained")
    axes = figure.subplots()
    line_styles = ["-", "--", "-."]
    lines = axes.plot([0, 1], [0, 1], ":", color="grey")
    legend_labels = ["guessing"]
    for index, (name, evaluation) in enumerate(evaluations.items()):
        lines += axes.plot(evaluation.curve.fpr, evaluation.curve.tpr, linestyle=line_styles[index % len(line_styles)])
        label = f"{name} (AUC {evaluation.metrics['auc']:.3f})"
        legend_labels.append(label.replace("$", r"\$"))  # an unescaped $ starts mathtext
    axes.set(title="ROC curves", xlabel="false positive rate", ylabel="true positive rate", aspect="equal")
    axes.legend(lines, legend_labels, loc="lower right")
    figure.savefig(path, dpi=150)
