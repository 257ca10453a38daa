"""Sample solution: method chains, keyword arguments and the usual aliases."""

import numpy as np
import pandas as pd


def clean_orders(orders):
    return (
        orders.dropna(subset=["price"])
        .sort_values(by="day")
        .drop_duplicates(subset="order", keep="last")
        .assign(city=lambda table: table["city"].str.strip().str.lower())
        .reset_index(drop=True)
    )


def add_regions(orders, regions):
    return orders.merge(regions, on="city", how="left").fillna({"region": "unknown"})


def rank_cities(orders, count):
    totals = orders.groupby("city", as_index=False).agg(total=("price", "sum"), typical=("price", "median"))
    return totals.sort_values(["total", "city"], ascending=[False, True]).head(count)


def standardize_prices(orders):
    centered = orders["price"] - orders.groupby("city")["price"].transform("mean")
    return centered / orders["price"].std()


def cap_prices(orders, limit):
    capped = orders.copy()
    capped.loc[(capped["price"] > limit) & capped["city"].notna(), "price"] = limit
    capped["units"] = capped["units"].fillna(capped["units"].median())
    return capped


def stack_orders(first, second):
    return pd.concat([first, second], ignore_index=True).drop(columns=["day"])


def get_first_prices(orders):
    return np.round(orders.iloc[:3]["price"].to_numpy(), 1)


def run_sample():
    orders = pd.DataFrame(
        {
            "order": [1, 2, 2, 3, 4, 5, 6],
            "day": [3, 2, 1, 4, 5, 6, 7],
            "city": ["Ash ", "elm", "elm", "oak", "ash", "ASH", "oak"],
            "price": [4.0, 9.0, 7.0, None, 30.0, 5.0, 2.0],
            "units": [1, None, 2, 3, 8, 1, 2],
        },
        index=[9, 3, 5, 1, 0, 2, 7],
    )
    regions = pd.DataFrame({"city": ["ash", "elm", "fir"], "region": ["north", "south", "east"]})
    clean = clean_orders(orders)
    tables = clean, add_regions(clean, regions), rank_cities(clean, 2), standardize_prices(clean)
    return *tables, cap_prices(orders, 8), stack_orders(orders, clean), get_first_prices(orders)
