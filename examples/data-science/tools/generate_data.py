"""Writes the course's data files. They describe an invented bicycle-hire scheme."""

from pathlib import Path

import numpy as np
import pandas as pd

EXERCISES_DIRECTORY = Path(__file__).resolve().parent.parent / "exercises"
DISTRICTS_BY_STATION = {"harbour": "south", "library": "centre", "market": "centre", "park": "north", "zoo": "north"}


def generate_trips(generator, trip_count=60):
    """Return trips with the faults of a raw export: untidy names, repeated rows, gaps and outliers."""
    stations = generator.choice([*DISTRICTS_BY_STATION, "depot"], trip_count)
    trips = pd.DataFrame(
        {
            "trip_id": np.arange(1, trip_count + 1),
            "station": [generator.choice([name, name.title(), f" {name.upper()} "]) for name in stations],
            "minutes": generator.gamma(6, 3, trip_count).round(),
            "revision": 1,
        }
    )
    trips.loc[generator.choice(trip_count, 5, replace=False), "minutes"] = np.nan
    trips.loc[generator.choice(trip_count, 2, replace=False), "minutes"] = 600
    corrections = trips.iloc[generator.choice(trip_count, 6, replace=False)].assign(revision=2, minutes=15)
    return pd.concat([trips, corrections]).iloc[generator.permutation(trip_count + 6)]


def generate_members(generator, member_count=160):
    trip_counts = generator.poisson(12, member_count)
    distances = generator.gamma(4, 150, member_count).round()
    log_odds = -1.5 - 0.4 * (trip_counts - 12) + (distances - 600) / 250
    return pd.DataFrame(
        {
            "monthly_trips": trip_counts,
            "metres_to_station": distances,
            "age": generator.integers(18, 70, member_count),
            "cancelled": (generator.random(member_count) < 1 / (1 + np.exp(-log_odds))).astype(int),
        }
    )


def generate_days(generator, day_count=90):
    dates = pd.date_range("2025-03-01", periods=day_count)
    temperatures = (np.linspace(6, 21, day_count) + generator.normal(0, 3, day_count)).round(1)
    rain = (generator.exponential(5, day_count) * (generator.random(day_count) < 0.35)).round()
    rentals = 120 + 11 * temperatures - 6 * rain + 45 * (dates.day_of_week >= 5) + generator.normal(0, 20, day_count)
    return pd.DataFrame(
        {
            "date": dates,
            "weekday": dates.day_name(),
            "temperature": temperatures,
            "rain_mm": rain,
            "rentals": rentals.round().astype(int),
        }
    )


if __name__ == "__main__":
    generator = np.random.default_rng(7)
    tables = {
        "cleaning/trips.csv": generate_trips(generator),
        "cleaning/stations.csv": pd.DataFrame(DISTRICTS_BY_STATION.items(), columns=["station", "district"]),
        "validation/members.csv": generate_members(generator),
        "exploration/days.csv": generate_days(generator),
    }
    for path, table in tables.items():
        table.to_csv(EXERCISES_DIRECTORY / path, index=False, lineterminator="\n")
