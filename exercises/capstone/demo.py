"""Compare the perceptron with logistic regression by cross-validation, under accuracy and under recall.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

from capstone import cross_validate, head_to_head, make_folds, rank, summarise
from classifiers import CLASSIFIERS, make_patients, measure_accuracy, measure_recall

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

X, y = make_patients()
folds = make_folds(y, 5)

figure, panels = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for panel, metric_name, metric in zip(panels, ("accuracy", "recall"), (measure_accuracy, measure_recall), strict=True):
    scores = {name: cross_validate(classifier, metric, X, y, folds) for name, classifier in CLASSIFIERS.items()}
    winner, runner_up = rank(scores, True)
    wins, draws, losses = head_to_head(scores[winner], scores[runner_up])
    print(f"Under {metric_name}, {winner} comes first. Folds won: {wins}, drawn: {draws}, lost: {losses}.")
    panel.plot(list(scores), list(scores.values()), color="lightgrey", marker=".")
    for name in scores:
        mean, standard_error = summarise(scores[name])
        print(f"  {name}: {mean:.3f} +/- {standard_error:.3f}")
        panel.errorbar([name], [mean], [standard_error], marker="o", capsize=6, zorder=3)
    panel.set(title=f"{metric_name.capitalize()}: folds, mean and standard error", xlim=(-0.5, 1.5))
plt.show()
