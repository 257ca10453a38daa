"""Take a generated table through every step, and draw it before and after scaling.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys

import numpy as np
from wrangling import fill_missing, hold_out, scale_min_max, shuffle_rows, split_label

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

rng = np.random.default_rng(0)
heights, water = rng.normal(120, 30, 60), rng.normal(4, 1, 60)
plants = np.column_stack([heights, water, heights + 30 * water > 240])

training_rows, test_rows = hold_out(shuffle_rows(plants, rng), 0.25)
training_rows = np.array(training_rows)
training_rows[::12, 1] = np.nan  # some measurements were lost
raw = [split_label(part, -1)[0] for part in (fill_missing(training_rows), test_rows)]
scaled = scale_min_max(*raw)

figure, panels = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
for panel, parts, title in zip(
    panels, (raw, scaled), ("Raw: height hides water", "Scaled: both features count"), strict=True
):
    for part, label in zip(parts, ("training rows", "test rows"), strict=True):
        panel.scatter(*np.transpose(part), label=label, s=18)
    panel.set(title=title, xlabel="height", ylabel="water")
    panel.axis("equal")
panels[0].legend()
plt.show()
