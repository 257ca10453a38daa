# This script has the same cells as the notebook. Work in only one of the two files.

# %% [markdown]
# # Exploring daily rentals
#
# `days.csv` has the weather and the number of bicycle rentals on 90 days. Each question's answer is a variable.
# The code for some answers is wrong, and one is yours to write. Keep the names of the variables.

# %%
# ipython: %matplotlib inline
import matplotlib.pyplot as plt
import pandas as pd

days = pd.read_csv("days.csv")
days.head()

# %% [markdown]
# **1.** Set `median_rentals` to the median number of rentals on a day.

# %%
# YOUR CODE HERE

# %% [markdown]
# **2.** `rainy_share` is the fraction of days that had at least 1 mm of rain.

# %%
is_rainy = days["rain_mm"] >= 1
rainy_share = is_rainy.sum() / len(days)

# %% [markdown]
# **3.** `weekday_means` is a Series of the mean rentals on each day of the week, the highest first.

# %%
by_weekday = days.groupby("weekday")["rentals"]
weekday_means = by_weekday.mean().sort_values(ascending=False)

# %% [markdown]
# **4.** `quietest_date` is the date of the day with the fewest rentals, as it is written in the file.

# %%
by_rentals = days.sort_values("rentals", ascending=True)
quietest_date = by_rentals["date"].loc[0]

# %% [markdown]
# **5.** `standard_error` is the standard error of the mean rentals: the sample standard deviation, divided by the square root of the number of days.

# %%
deviation = days["rentals"].std(ddof=1)
standard_error = deviation / len(days) ** 0.5

# %% [markdown]
# **6.** `largest_rise` is the largest increase in rentals from one day to the next.

# %%
changes = days["rentals"] - days["rentals"].shift(1)
largest_rise = changes.max()

# %% [markdown]
# **7.** `axes` holds a scatter plot of the rentals (vertical) against the temperature (horizontal). Both axes have a label.

# %%
figure, axes = plt.subplots()
axes.scatter(days["rentals"], days["temperature"])
axes.set_xlabel("Temperature (°C)")
axes.set_ylabel("Rentals")
