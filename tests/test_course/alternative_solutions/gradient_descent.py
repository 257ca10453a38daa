"""The gradient descent exercise, answered with loops and other random calls."""


def numerical_gradient(loss, point, h=1e-6):
    def nudged(axis, by):
        return [x + by * (i == axis) for i, x in enumerate(point)]

    return [(loss(nudged(axis, h)) - loss(nudged(axis, -h))) / h / 2 for axis in range(len(point))]


def squared_error_gradient(weights, X, y):
    total = [0] * len(weights)
    for row, target in zip(X, y, strict=True):
        error = sum(w * x for w, x in zip(weights, row, strict=True)) - target
        total = [t + error * x / len(y) for t, x in zip(total, row, strict=True)]
    return total


def stepped(point, slope, rate):
    return [x - rate * s for x, s in zip(point, slope, strict=True)]


def descend(gradient, start, rate, max_steps, tolerance):
    point, steps = list(start), 0
    while any(abs(s) > tolerance for s in gradient(point)) and steps < max_steps:
        point, steps = stepped(point, gradient(point), rate), steps + 1
    return point, steps


def batches(rows, size, rng):
    waiting = sorted(range(rows), key=lambda _: rng.random())
    return [waiting[at : at + size] for at in range(0, rows, size)]


def sgd_epoch(batch_gradient, weights, epoch, rate):
    for batch in epoch:
        weights = stepped(weights, batch_gradient(weights, batch), rate)
    return weights


def noisy_step(point, slope, rate, noise, rng):
    return [rng.normal(x, noise) for x in reversed(stepped(point, slope, rate))][::-1]
