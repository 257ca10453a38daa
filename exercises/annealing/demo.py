"""Compare annealing with a walk at temperature 0, which cannot leave its valley.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from annealing import acceptance_probability, anneal, geometric_schedule, propose, toss

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

rng = np.random.default_rng(0)


def two_valleys(point):
    return (point[0] ** 2 - 1) ** 2 + 0.3 * point[0]


def accept(old_loss, new_loss, temperature):
    return toss([acceptance_probability(old_loss, new_loss, temperature)], rng)[0]


def record_walk(temperatures):
    positions = []

    def suggest(point):
        positions.append(point[0])
        return propose(point, 1, [(-2, 2)], rng)

    _, lowest = anneal(two_valleys, [1.2], temperatures, suggest, accept)
    return positions, lowest


figure, (landscape, walks) = plt.subplots(1, 2, figsize=(10, 4), sharey=True, width_ratios=(1, 3), layout="constrained")
axis = np.linspace(-1.7, 1.7, 100)
landscape.plot(two_valleys([axis]), axis, color="black")
landscape.set(title="Two valleys", xlabel="loss", ylabel="position")
for name, schedule in (("annealing", geometric_schedule(2, 0.992, 600)), ("temperature 0", [0] * 600)):
    positions, lowest = record_walk(schedule)
    walks.plot(positions, label=f"{name}: best loss {lowest:.2f}")
walks.set(title="A hot walk roams, then settles", xlabel="step")
walks.legend()
plt.show()
