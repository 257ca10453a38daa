"""Draw every metric of a test for a rare disease, as its threshold moves.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from metrics import accuracy, f1, precision, recall, specificity

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

is_ill = np.repeat([0, 1], [1900, 100])
readings = np.random.default_rng(0).normal(2 * is_ill, 1)
thresholds = np.linspace(-2, 4, 40)

for metric in (accuracy, precision, recall, specificity, f1):
    plt.plot(thresholds, [metric(is_ill, (readings >= cut).astype(int)) for cut in thresholds], label=metric.__name__)
plt.gca().set(title="Accuracy stays high even when recall falls to nothing", xlabel="threshold", ylabel="value")
plt.legend()
plt.show()
