"""Draw the confusion matrix of a classifier that neglects a rare class, and three averages of its recall.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from multiclass import as_shares, confusion_matrix, micro_average, one_vs_rest, weighted_average

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

animals = ["dog", "cat", "fox"]
y_true = ["dog"] * 60 + ["cat"] * 30 + ["fox"] * 10
y_pred = ["dog"] * 57 + ["cat"] * 27 + ["dog"] * 14 + ["fox"] * 2

matrix = confusion_matrix(y_true, y_pred, animals)
shares = as_shares(matrix)
recalls = np.diag(shares)
class_counts = [one_vs_rest(matrix, k) for k in range(3)]
averages = {
    "macro": np.mean(recalls),
    "weighted": weighted_average(recalls, matrix),
    "micro": micro_average(lambda tp, fp, fn, tn: tp / (tp + fn), class_counts),
}

figure, (cells, bars) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
cells.imshow(shares, cmap="Blues", vmin=0, vmax=1.6)
for (row, column), share in np.ndenumerate(shares):
    cells.text(column, row, f"{share:.0%}", ha="center", va="center")
cells.set_xticks(range(3), animals)
cells.set_yticks(range(3), animals)
cells.set(title="Most foxes are called dogs", xlabel="predicted", ylabel="true")
bars.bar_label(bars.bar(list(averages), list(averages.values())), fmt="%.2f")
bars.set(title="The macro average shows it most", ylabel="recall", ylim=(0, 1))
plt.show()
