"""Prepares the allowed packages before the first fork, so that no worker repeats their one-time work."""

import gc
import io
from collections.abc import Collection
from importlib import import_module


def warm_up_libraries(packages: Collection[str]) -> None:
    if "matplotlib" in packages:
        _warm_up_matplotlib()
    if "pandas" in packages:
        _warm_up_pandas()
    if "threadpoolctl" in packages:
        # It would list the loaded libraries through /proc/self/maps, which a worker may not read.
        vars(import_module("threadpoolctl"))["_HAS_PROCFS"] = False
    if "sklearn" in packages:
        _warm_up_scikit_learn(uses_pandas="pandas" in packages)


def _warm_up_pandas() -> None:
    frame = import_module("pandas").read_csv(io.StringIO("a,b\nx,1.5\ny,\nx,2\n")).dropna()
    frame.groupby("a")["b"].mean()
    repr(frame.describe())


def _warm_up_scikit_learn(*, uses_pandas: bool) -> None:
    features, labels = [[0.0], [1.0], [0.5], [2.0]], [0, 1, 0, 1]
    if uses_pandas:
        features = import_module("pandas").DataFrame(features, columns=["a"])
    import_module("sklearn.cluster").KMeans(1, n_init=1).fit(features)  # finds and caches the thread pools
    model = import_module("sklearn.linear_model").LogisticRegression().fit(features, labels)
    import_module("sklearn.metrics").accuracy_score(labels, model.predict(features))


def _warm_up_matplotlib() -> None:
    pyplot, font_manager = import_module("matplotlib.pyplot"), import_module("matplotlib.font_manager")
    # A worker cannot read the system's fonts, and a figure must not depend on them.
    manager, data_directory = font_manager.fontManager, import_module("matplotlib").get_data_path()
    manager.ttflist = [font for font in manager.ttflist if font.fname.startswith(data_directory)]
    figure, axes = pyplot.subplots()
    axes.plot([0, 1], label="sample")
    axes.legend()
    figure.savefig(io.BytesIO())
    pyplot.close(figure)
    del figure, axes
    font_manager._get_font.cache_clear()  # workers would share the offset of each open font file
    gc.collect()
