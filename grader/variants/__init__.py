"""Per-student handouts with different bugs, and the answer key that records who has which."""
