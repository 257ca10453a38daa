"""Train on data with a rare class, with and without balanced class weights.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from logistic_regression import balanced_weights, cost_gradient, log_loss, sigmoid, weighted_cost

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

y = np.repeat([0, 1], [90, 10])
feature = np.random.default_rng(0).normal(2 * y, 1)
X = np.column_stack([np.ones(100), feature])
axis = np.linspace(-3, 5, 100)

figure, (progress, curves) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for name, class_weights in (("equal weights", (1, 1)), ("balanced weights", balanced_weights(y))):
    model, costs = np.zeros(2), []
    for _ in range(150):
        costs.append(weighted_cost(y, log_loss(y, X @ model), class_weights))
        model -= 0.5 * np.asarray(cost_gradient(X, y, sigmoid(X @ model), np.take(class_weights, y)))
    progress.plot(costs, label=name)
    curves.plot(axis, sigmoid(model[0] + model[1] * axis))
progress.set(title="The cost falls", xlabel="step", ylabel="cost")
progress.legend()
curves.scatter(feature, y, color="black", s=12)
curves.set(title="Balancing favours the rare class", xlabel="feature", ylabel="probability of class 1")
plt.show()
