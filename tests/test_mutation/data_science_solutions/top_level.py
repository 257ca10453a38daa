"""Sample solution: top-level code, as in a notebook, whose answers are variables."""

import numpy as np
import pandas as pd
from sklearn.linear_model import Ridge
from sklearn.metrics import mean_absolute_error, mean_squared_error
from sklearn.model_selection import KFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

# %%
rng = np.random.default_rng(1)
weather = pd.DataFrame({"date": pd.date_range("2020-01-01", periods=40), "wind": rng.normal(9, 3, 40)})
weather["station"] = rng.choice(["A1", "B2"], 40)
weather["rain"] = weather["wind"] * 2 + rng.normal(0, 1, 40)

# %%
# Derived columns
weather["week"] = weather["date"].dt.isocalendar().week
weather["letter"] = weather["station"].str.replace(r"\d", "", regex=True)
weather["change"] = weather.groupby("station")["rain"].diff()
smooth_rain = weather["rain"].rolling(3).mean()
wettest_day = weather.loc[weather["rain"].idxmax(), "date"]
means = weather.groupby("station")[["wind", "rain"]].mean()
overall = weather.mean(numeric_only=True)
shares = weather["station"].value_counts(normalize=True)
windiest = weather.nlargest(3, "wind")

# %%
X = weather[["wind"]]
y = weather["rain"]
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.25, random_state=0)
model = make_pipeline(MinMaxScaler(), Ridge(alpha=0.1))
model.fit(X_train, y_train)
predictions = model.predict(X_test)
rmse = np.sqrt(mean_squared_error(y_test, predictions))
mae = mean_absolute_error(y_test, predictions)

# %%
total_score = 0
for seen, unseen in KFold(4, shuffle=True, random_state=0).split(X):
    model.fit(X.iloc[seen], y.iloc[seen])
    total_score += model.score(X.iloc[unseen], y.iloc[unseen])


def run_sample():
    return weather, smooth_rain, wettest_day, means, overall, shares, windiest, rmse, mae, total_score
