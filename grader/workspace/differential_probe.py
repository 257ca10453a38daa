"""Source code that compares two versions of a function on more inputs than the public tests provide.

It runs in the worker. No expected value is needed: any disagreement shows that the versions have different mistakes.
"""

_PROBE_SOURCE = """
def _compare_versions(student_function, handout_function):
    import copy, functools, numpy

    def vary_argument(value, factor):
        array = numpy.asarray(value)
        if array.dtype.kind not in "if" or (array.dtype.kind == "i" and not array.ndim):
            return value  # not numeric, or possibly a count or an index
        is_labels = numpy.isin(array, (-1, 0, 1)).all()
        varied = array[::-1] if is_labels and array.ndim else array * factor
        return varied.copy() if isinstance(value, numpy.ndarray) else varied.tolist()

    def list_numbers(value):
        if isinstance(value, (list, tuple)):
            return [number for item in value for number in list_numbers(item)]
        return numpy.asarray(value, dtype=float).ravel().tolist()

    def has_different_result(args, kwargs, index, factor):
        try:
            varied_args = [*args[:index], vary_argument(args[index], factor), *args[index + 1 :]]
            first, second = (
                list_numbers(function(*copy.deepcopy(varied_args), **copy.deepcopy(kwargs)))
                for function in (student_function, handout_function)
            )
        except Exception:  # the varied input may be outside the task
            return False
        return len(first) != len(second) or not numpy.allclose(first, second, equal_nan=True)

    @functools.wraps(handout_function)
    def wrapper(*args, **kwargs):
        # A callback has side effects in the test, and two versions may draw random numbers differently.
        is_plain = not any(callable(value) or hasattr(value, "bit_generator") for value in (*args, *kwargs.values()))
        for index in range(len(args) if is_plain else 0):
            if any(has_different_result(args, kwargs, index, factor) for factor in (0.3, 2.5, -0.7)):
                raise RuntimeError("The two versions return different results.")
        return handout_function(*args, **kwargs)

    return wrapper
"""


def build_probe_source(function: str, handout_definition: str) -> str:
    """Return code that redefines `function` as the handout does, but raises if the earlier version disagrees."""
    return (
        f"{_PROBE_SOURCE}\n_student_function = {function}\n{handout_definition}\n"
        f"{function} = _compare_versions(_student_function, {function})\n"
    )
