"""Draw the loss of a linear model as it falls, at three rates and by mini-batch.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from gradient_descent import batches, sgd_epoch, squared_error_gradient

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

rng = np.random.default_rng(0)
X = np.column_stack([np.ones(80), rng.normal(size=80)])
y = X @ [2, -3] + rng.normal(0, 0.5, 80)


def batch_gradient(weights, batch):
    return squared_error_gradient(weights, X[batch], y[batch])


for rate, batch_size in ((0.02, 80), (0.3, 80), (2.1, 80), (0.02, 8)):
    weights, losses = np.zeros(2), []
    for _ in range(30):
        losses.append(np.mean((X @ weights - y) ** 2) / 2)
        weights = sgd_epoch(batch_gradient, weights, batches(80, batch_size, rng), rate)
    plt.semilogy(losses, label=f"rate {rate}, batches of {batch_size}")
plt.gca().set(
    title="Too small a rate crawls, and too large a one diverges", xlabel="epoch", ylabel="loss", ylim=(0.08, 100)
)
plt.legend()
plt.show()
