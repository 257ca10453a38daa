"""The environment variables of every process that runs tests or student code."""

_THREAD_COUNT_VARIABLES = ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Verdicts must not depend on the number of cores or on the iteration order of sets.
DETERMINISTIC_ENVIRONMENT = dict.fromkeys(_THREAD_COUNT_VARIABLES, "1") | {"PYTHONHASHSEED": "0"}
