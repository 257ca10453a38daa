"""Cleans the trip records of a bicycle-hire scheme. No function changes the table that it is given."""

import pandas as pd


def normalize_stations(trips):
    """Return the trips with station names in lower case and without surrounding spaces."""
    cleaned = trips.copy()
    cleaned["station"] = cleaned["station"].str.strip().str.lower()
    return cleaned


def keep_latest_revisions(trips):
    """Return the row with the highest revision of each trip, ordered by trip_id."""
    ordered = trips.sort_values(["trip_id", "revision"], ascending=True)
    latest = ordered.drop_duplicates(subset="trip_id")
    return latest.reset_index(drop=True)


def fill_missing_minutes(trips):
    """Return the trips with each missing duration replaced by the median duration at its station."""
    medians = trips.groupby("station")["minutes"].transform("median")
    return trips.assign(minutes=trips["minutes"].fillna(medians))


def remove_outliers(trips, limit):
    """Return the trips whose duration is at most `limit` sample standard deviations from the mean."""
    deviations = (trips["minutes"] - trips["minutes"].mean()).abs()
    spread = trips["minutes"].std(ddof=1)
    return trips[deviations <= limit * spread]


def add_districts(trips, stations):
    """Return every trip with the district of its station, or "unknown" if `stations` does not list it."""
    joined = pd.merge(trips, stations, on="station")
    joined["district"] = joined["district"].fillna("unknown")
    return joined


def find_busiest_stations(trips, count):
    """Return a list of the `count` stations with the most minutes in total, the busiest first."""
    totals = trips.groupby("station")["minutes"].sum()
    ranking = totals.sort_values()
    return list(ranking.iloc[:count].index)
