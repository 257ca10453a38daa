"""Fit a line under L1 and under L2 to data with one outlier.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from norms import best_line, l1, l2

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

x = np.arange(10)
y = x + np.random.default_rng(0).normal(0, 0.2, 10)
y[-1] = 30
candidates = [(slope, intercept) for slope in np.arange(0, 3, 0.05) for intercept in np.arange(-5, 3, 0.1)]

plt.scatter(x, y, color="black", label="data")
for name, norm in (("L1", l1), ("L2", l2)):
    slope, intercept = best_line(x, y, candidates, norm)
    plt.plot(x, slope * x + intercept, label=f"best under {name}: slope {slope:.2f}")
plt.gca().set(title="L1 ignores the outlier, and L2 leans towards it", xlabel="x", ylabel="y")
plt.legend()
plt.show()
