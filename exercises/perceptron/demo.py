"""Draw the boundary after each epoch, as the perceptron learns to separate two classes.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from perceptron import margin, to_signs, train, train_epoch

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

rng = np.random.default_rng(0)
X = rng.uniform(0, 4, (30, 2))
X = X[abs(X.sum(axis=1) - 4.5) > 0.3]
classes = (X.sum(axis=1) > 4.5).astype(int)
signs, models = to_signs(classes), []


def run_epoch(weights, bias):
    models.append(train_epoch(weights, bias, X, signs, 1))
    return models[-1]


final_weights, final_bias, mistake_counts = train(run_epoch, 2, 100)

mesh = np.meshgrid([0, 4], [0, 4])
figure, (plane, progress) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
plane.scatter(*X.T, c=classes, cmap="coolwarm")
for epoch, ((w1, w2), b, _) in enumerate(models, 1):
    plane.contour(
        *mesh, w1 * mesh[0] + w2 * mesh[1] + b, [0], colors="black", alpha=(epoch / len(models)) ** 2 * 0.85 + 0.15
    )
final_margin = margin(final_weights, final_bias, X, signs)
plane.set(
    title=f"Later boundaries are darker. Final margin: {final_margin:.2f}", xlabel="feature 1", ylabel="feature 2"
)
progress.bar(range(1, len(mistake_counts) + 1), mistake_counts)
progress.set(title="Training ends when no mistake is left", xlabel="epoch", ylabel="mistakes")
plt.show()
