"""The perceptron exercise, answered with loops and lists."""


def score(weights, bias, row):
    return bias + sum(w * x for w, x in zip(weights, row, strict=True))


def to_signs(y):
    return [1 if label else -1 for label in y]


def predict(weights, bias, X):
    return [int(score(weights, bias, row) > 0) for row in X]


def count_mistakes(signs, scores):
    return len(signs) - sum(value > 0 if sign > 0 else value < 0 for sign, value in zip(signs, scores, strict=True))


def train_epoch(weights, bias, X, signs, rate):
    wrong = []
    for i in range(len(X)):
        if count_mistakes([signs[i]], [score(weights, bias, X[i])]):
            weights = [w + rate * signs[i] * x for w, x in zip(weights, X[i], strict=True)]
            bias = bias + rate * signs[i]
            wrong.append(i)
    return weights, bias, len(wrong)


def train(run_epoch, n_features, max_epochs):
    model, history = ([0] * n_features, 0), ()
    while len(history) < max_epochs and 0 not in history:
        *model, mistakes = run_epoch(*model)
        history += (mistakes,)
    return *model, history


def margin(weights, bias, X, signs):
    length = score(weights, 0, weights) ** 0.5
    return min(sign * score(weights, bias, row) / length for row, sign in zip(X, signs, strict=True))
