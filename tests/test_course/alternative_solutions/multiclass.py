"""A right answer without numpy."""

from collections import Counter


def confusion_matrix(y_true, y_pred, classes):
    seen = Counter(zip(y_true, y_pred, strict=True))
    return [[seen[truth, guess] for guess in classes] for truth in classes]


def one_vs_rest(matrix, k):
    counts = [0, 0, 0, 0]
    for i, row in enumerate(matrix):
        for j, cell in enumerate(row):
            counts[(i != k) + 2 * (j != k)] += cell
    return counts


def as_shares(matrix):
    return [[cell / sum(row) if cell else 0 for cell in row] for row in matrix]


def macro_f1(precisions, recalls):
    return sum(2 * p * r / (p + r) for p, r in zip(precisions, recalls, strict=True) if p and r) / len(recalls)


def weighted_average(values, matrix):
    per_sample = [value for value, row in zip(values, matrix, strict=True) for _ in range(sum(row))]
    return sum(per_sample) / len(per_sample)


def micro_average(metric, class_counts):
    return metric(*map(sum, zip(*class_counts, strict=True)))
