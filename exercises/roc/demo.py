"""Draw the ROC curves of a strong and a weak classifier, each with its cheapest threshold.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from roc import auc, best_threshold, rates_at, roc_curve

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

rng = np.random.default_rng(0)
y_true = np.repeat([0, 1], [150, 50])

for name, separation in (("strong", 2), ("weak", 0.7)):
    scores = rng.normal(separation * y_true, 1)
    fpr, tpr, _ = roc_curve(y_true, scores)
    plt.plot(fpr, tpr, label=f"{name}: AUC {auc(fpr, tpr):.2f}")
    plt.scatter(*rates_at(y_true, scores, best_threshold(y_true, scores, 1, 5)))
plt.plot([0, 1], [0, 1], color="grey", linestyle="--", label="guessing: AUC 0.5")
plt.gca().set(
    title="Dots: cheapest when a miss costs five false alarms",
    xlabel="false positive rate",
    ylabel="true positive rate",
)
plt.legend()
plt.show()
