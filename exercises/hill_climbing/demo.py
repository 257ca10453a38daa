"""Climb from several starts, and draw the local minimum in which each ends.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from hill_climbing import best_neighbour, climb, neighbours, within_bounds

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()


def two_valleys(point):
    return (point[0] ** 2 - 1) ** 2 + 0.3 * point[0] + 0.5 * point[1] ** 2


def move(point):
    return best_neighbour(two_valleys, point, within_bounds(neighbours(point, 0.1), [(-2, 2), (-2, 2)]))


mesh = np.meshgrid(np.linspace(-2, 2, 80), np.linspace(-2, 2, 80))
figure, (space, losses) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
space.contour(*mesh, np.log(two_valleys(mesh) + 1), 15, colors="lightgrey")
for start in ([-1.6, 1.8], [0.3, -1.7], [1.7, 1.2]):
    route = climb(move, start, 100)
    space.plot(*np.transpose(route), marker=".")
    losses.plot([two_valleys(point) for point in route], label=f"from {start}")
space.set(title="Each climb stays in its own valley", xlabel="parameter 1", ylabel="parameter 2")
losses.set(title="The loss only falls", xlabel="move", ylabel="loss")
losses.legend()
plt.show()
