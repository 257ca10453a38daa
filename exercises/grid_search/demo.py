"""Search one parameter space with a grid and at random, on the same budget.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from grid_search import grid_axis, grid_points, random_points, search

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()


def valley(point):
    return (point[0] - 0.62) ** 2 + 0.03 * (point[1] - 0.4) ** 2


trials = {
    "Grid": grid_points([grid_axis(0, 1, 0.25)] * 2),
    "Random": random_points([(0, 1), (0, 1)], 25, np.random.default_rng(0)),
}
mesh = np.meshgrid(np.linspace(-0.05, 1.05, 60), np.linspace(-0.05, 1.05, 60))

figure, panels = plt.subplots(1, 2, figsize=(10, 4.5), layout="constrained")
for panel, (name, points) in zip(panels, trials.items(), strict=True):
    winner, lowest, count = search(valley, points)
    panel.contourf(*mesh, np.sqrt(valley(mesh)), 15, cmap="Blues")
    panel.scatter(*np.transpose(points), color="black", s=14)
    panel.scatter(*winner, color="orange", marker="*", s=250)
    panel.set(title=f"{name}: loss {lowest:.4f} in {count} trials", xlabel="parameter 1", ylabel="parameter 2")
plt.show()
