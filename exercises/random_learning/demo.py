"""Draw how the best accuracy on data.csv grows with the number of guesses.

Run it once `grader check` passes. It is not graded, so change whatever you like.
"""

import sys
from pathlib import Path

import numpy as np
from random_learning import RandomLearner

try:
    import matplotlib.pyplot as plt
except ImportError:
    print("Skipped: this demo draws with matplotlib. Install it with `pip install matplotlib`.")
    sys.exit()

learner = RandomLearner()
learner.process_data(np.loadtxt(Path(__file__).with_name("data.csv"), delimiter=","))
budgets = [1, 3, 10, 30, 100, 300, 1000, 3000]

for seed in range(3):
    plt.semilogx(budgets, [learner.train(budget, seed)[1] for budget in budgets], marker="o", label=f"seed {seed}")
plt.axhline(learner.baseline, color="grey", linestyle="--", label="baseline")
plt.gca().set(title="Guessing improves ever more slowly", xlabel="guesses allowed", ylabel="best accuracy")
plt.legend()
plt.show()
