"""Command-line interface: `python -m reference learn` and `python -m reference compare`."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click
import numpy as np

from reference import comparison, random_learning, wrangling
from reference._validation import FloatArray, as_binary_mask
from reference.tables import Mark, load_csv


class _ErrorHandlingGroup(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        """Report ValueError and OSError as usage errors, without a traceback."""
        try:
            return super().invoke(ctx)
        except (ValueError, OSError) as error:
            raise click.UsageError(str(error)) from None


@click.group(cls=_ErrorHandlingGroup)
def main() -> None:
    """Run the library on generated data, or on a numeric CSV file with a column of 0/1 labels."""


def _add_data_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.argument("csv", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)),
        click.option("--seed", default=0, type=click.IntRange(min=0), show_default=True, help="The random seed."),
        click.option("--label", metavar="NAME", help='The label column.  [default: "label", or else the last]'),
        click.option("--decimal", type=click.Choice([".", ","]), help="The decimal separator, if it is ambiguous."),
        click.option("--header", is_flag=True, help="Treat the first full row as a header, even if it is numeric."),
    ):
        command = option(command)
    return command


def _load_dataset(
    csv_path: Path, label: str | None, header: bool, decimal: Mark | None
) -> tuple[FloatArray, FloatArray]:
    names, values = load_csv(csv_path, header=header, decimal=decimal)
    label_name = (label or "label").casefold()
    matches = [index for index, name in enumerate(names) if name.casefold() == label_name]
    if label and not matches:
        raise ValueError(f"{csv_path} has no column named {label!r}. Give one of its header's names: {list(names)}.")
    if len(matches) > 1:
        raise ValueError(f"{csv_path} has {len(matches)} columns named {names[matches[0]]!r}. Rename all but one.")
    column = matches[0] if matches else values.shape[1] - 1
    X, y = wrangling.split_labels(values, column)
    as_binary_mask(y, f"{csv_path}: column {column + 1}, which is taken as the labels unless --label names another,")
    click.echo(f"labels    column {column + 1}")
    return X, y


def _print_dataset_summary(X: FloatArray, y: FloatArray) -> None:
    click.echo(f"samples   {len(X):,}\nfeatures  {X.shape[1]}\nprior     {wrangling.prior(y):.4f}")
    click.echo(f"baseline  {wrangling.baseline_accuracy(y):.4f}")


@main.command()
@_add_data_options
@click.option(
    "--trials",
    default=random_learning.MAX_TRIALS,
    type=click.IntRange(min=1),
    show_default=True,
    help="Maximum number of trials.",
)
def learn(csv: Path | None, seed: int, trials: int, **csv_options: Any) -> None:
    """Sample weights at random and print the most accurate ones."""
    X, y = _load_dataset(csv, **csv_options) if csv else wrangling.split_labels(wrangling.sample_data(seed=seed))
    _print_dataset_summary(X, y)
    learned = random_learning.train(X, y, seed=seed, max_trials=trials)
    click.echo(f"weights   {learned.weights.tolist()}\naccuracy  {learned.accuracy:.4f}\ntrials    {learned.trials:,}")


@main.command()
@_add_data_options
@click.option("--plot", type=click.Path(dir_okay=False, path_type=Path), help="Draw ROC curves: .png, .svg or .pdf.")
def compare(csv: Path | None, seed: int, plot: Path | None, **csv_options: Any) -> None:
    """Print the metrics of each classifier on one train/test split."""
    if plot and plot.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise ValueError(f"--plot {plot} has an unsupported file extension. Use .png, .svg or .pdf.")
    if plot and not find_spec("matplotlib"):
        raise ValueError("--plot needs matplotlib. Install it with `pip install matplotlib`.")
    X, y = _load_dataset(csv, **csv_options) if csv else wrangling.split_labels(_generate_noisy_sample(seed))
    _print_dataset_summary(X, y)
    evaluations = comparison.compare(X, y, seed=seed)
    columns = [
        {"": name}
        | {count_name: f"{count:,}" for count_name, count in evaluation.counts._asdict().items()}
        | {metric: f"{value:.4f}" for metric, value in evaluation.metrics.items()}
        for name, evaluation in evaluations.items()
    ]
    click.echo()
    for row_name in columns[0]:
        click.echo(f"{row_name:12}" + "  ".join(column[row_name].rjust(len(column[""])) for column in columns))
    if plot:
        comparison.plot_curves(evaluations, plot)
        click.echo(f"\nThe ROC curves are in {plot}.")


def _generate_noisy_sample(seed: int) -> FloatArray:
    """Return the sample data with noise added to its features. Without noise, every classifier is perfect."""
    rng = np.random.default_rng(seed)
    table = wrangling.sample_data(2_000, rng)
    table[:, :-1] += rng.normal(0, 0.4, table[:, :-1].shape)
    return table


if __name__ == "__main__":
    main()
