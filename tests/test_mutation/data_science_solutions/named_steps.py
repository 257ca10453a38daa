"""Sample solution: one statement for each step, positional arguments, and unusual names and aliases."""

import numpy
import pandas
import sklearn.metrics as skm
from sklearn import model_selection as ms
from sklearn.linear_model import LogisticRegression as Logit
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def prepare(people, towns):
    joined = pandas.merge(people, towns, 'inner', 'town')
    joined.drop_duplicates('person', inplace=True)
    joined = joined[joined.age >= 18]
    joined = joined.sort_values('age', ascending=False)
    return joined


def evaluate(table, seed):
    inputs = table.drop('bought', axis=1)[['age', 'income']]
    outcome = table['bought']
    a, b, c, d = ms.train_test_split(inputs, outcome, test_size=0.3, stratify=outcome, random_state=seed)
    scaler = StandardScaler()
    scaler.fit(a)
    model = Logit(C=0.5, class_weight='balanced')
    model.fit(scaler.transform(a), c)
    held_out = scaler.transform(b)
    guesses = model.predict(scaler.transform(b))
    chances = model.predict_proba(held_out)[:, 1]
    return skm.f1_score(d, guesses, average='macro'), skm.roc_auc_score(d, chances), chances


def cross_validate(inputs, outcome):
    steps = Pipeline([('scale', StandardScaler()), ('logit', Logit())])
    folds = ms.StratifiedKFold(n_splits=3, shuffle=True, random_state=1)
    search = ms.GridSearchCV(steps, {'logit__C': [0.01, 1]}, cv=folds).fit(inputs, outcome)
    scores = ms.cross_val_score(steps, inputs, outcome, cv=folds, scoring='neg_log_loss')
    return search.best_score_, scores.mean(), numpy.std(scores)


def encode(table):
    encoder = OneHotEncoder(sparse_output=False)
    return encoder.fit_transform(table[['town']]), encoder.get_feature_names_out()


def run_sample():
    rng = numpy.random.default_rng(0)
    people = pandas.DataFrame({'person': rng.integers(0, 70, 80), 'town': rng.choice(list('abc'), 80)})
    people['age'] = rng.permutation(80) + 12
    people['income'] = rng.normal(3000, 800, 80)
    people['bought'] = (people['age'] + rng.normal(0, 20, 80) > 60).astype(int)
    table = prepare(people, pandas.DataFrame({'town': ['a', 'b', 'd'], 'size': [1, 2, 3]}))
    return table, *evaluate(table, 3), *cross_validate(table[['age', 'income']], table['bought']), *encode(table)
