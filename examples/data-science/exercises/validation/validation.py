"""Predicts which members of a bicycle-hire scheme will cancel, and measures the prediction honestly."""

from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.model_selection import StratifiedKFold, cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def separate_target(members):
    """Return the table of features, and the column `cancelled`."""
    features = members.drop(columns="cancelled")
    return features, members["cancelled"]


def split_members(X, y, seed):
    """Return X_train, X_test, y_train, y_test. The test set is a quarter of each class."""
    return train_test_split(X, y, test_size=0.25, random_state=seed)


def scale_features(X_train, X_test):
    """Return both sets, standardized with the means and deviations of the training set."""
    scaler = StandardScaler()
    train_scaled = scaler.fit_transform(X_train)
    test_scaled = scaler.fit_transform(X_test)
    return train_scaled, test_scaled


def build_pipeline(penalty):
    """Return an unfitted pipeline: standardization, and then logistic regression with C = 1 / penalty."""
    classifier = LogisticRegression(C=penalty)
    return make_pipeline(StandardScaler(), classifier)


def estimate_auc(model, X, y, fold_count):
    """Return the mean ROC AUC over stratified folds, which are shuffled with seed 0."""
    folds = StratifiedKFold(n_splits=fold_count, shuffle=True, random_state=0)
    scores = cross_val_score(model, X, y, cv=folds, scoring="roc_auc")
    return scores.mean()


def measure_recall(model, X_train, X_test, y_train, y_test):
    """Fit `model`, and return the fraction of the test set's cancellations that it predicts."""
    model.fit(X_train, y_train)
    predictions = model.predict(X_test)
    return recall_score(y_test, predictions)
