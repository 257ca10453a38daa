"""The codec of SciPy's sparse matrices and arrays."""

from typing import Any

import numpy as np
from scipy import sparse

from grader.engine.rpc.codecs.codec import Codec, Mutability, SerializationError, require_type

_MAX_AXIS_LENGTH = 10**7  # the compressed formats allocate an index as long as one axis
_MAX_LIST_ROWS = 10**6  # the `lil` format allocates two lists for each row
_COMPRESSED_FORMATS = ("csr", "csc", "bsr")
_SPARSE_TYPES = {
    f"{format_name}_{kind}": getattr(sparse, f"{format_name}_{kind}")
    for format_name in (*_COMPRESSED_FORMATS, "coo", "dia", "dok", "lil")
    for kind in ("matrix", "array")
}


def _encode_matrix(matrix: Any) -> tuple[Any, ...]:
    if matrix.format in _COMPRESSED_FORMATS:
        data, indexes = matrix.data, [matrix.indices, matrix.indptr]
    elif matrix.format == "dia":
        data, indexes = matrix.data, [matrix.offsets]
    else:
        coordinates = matrix.tocoo()
        data, indexes = coordinates.data, list(coordinates.coords)
    return type(matrix).__name__, tuple(map(int, matrix.shape)), data, indexes


def _decode_matrix(type_name: str, shape: tuple[int, ...], data: np.ndarray, indexes: list[np.ndarray]) -> object:
    """Validate every index, since SciPy's compiled routines do not."""
    cls, format_name = _SPARSE_TYPES[type_name], type_name[:3]
    if not all(0 <= require_type(length, int) <= _MAX_AXIS_LENGTH for length in require_type(shape, tuple)):
        raise SerializationError
    if require_type(data, np.ndarray).dtype.kind not in "biufc" or (format_name == "lil" and shape[0] > _MAX_LIST_ROWS):
        raise SerializationError
    if any(require_type(index, np.ndarray).dtype.kind != "i" for index in require_type(indexes, list)):
        raise SerializationError
    if format_name in _COMPRESSED_FORMATS:
        indices, pointers = indexes
        if (np.diff(pointers) < 0).any():  # `check_format` omits this if the last pointer is 0
            raise SerializationError
        matrix = cls((data, indices, pointers), shape)
        matrix.check_format(full_check=True)
        return matrix
    if format_name == "dia":
        (offsets,) = indexes
        if offsets.size and not -_MAX_AXIS_LENGTH <= offsets.min() <= offsets.max() <= _MAX_AXIS_LENGTH:
            raise SerializationError
        return cls((data, offsets), shape)
    return cls(sparse.coo_array((data, tuple(indexes)), shape))


def _has_matrix_changed(matrix: Any, original: Any) -> bool:
    def list_contents(value: Any) -> list[object]:
        _, shape, data, indexes = _encode_matrix(value)
        return [shape, *(array.tobytes() for array in (data, *indexes))]

    return list_contents(matrix) != list_contents(original)


def _restore_matrix(matrix: Any, contents: Any) -> None:
    matrix.__dict__ = vars(require_type(contents, type(matrix)).copy())


CODECS = (
    Codec(
        "scipy.sparse",
        tuple(_SPARSE_TYPES.values()),
        _encode_matrix,
        _decode_matrix,
        Mutability(
            lambda matrix: matrix.copy(),
            _has_matrix_changed,
            _restore_matrix,
            lambda matrix: 500 + matrix.nnz,
            is_tracked_exactly=lambda _: False,  # it may share its data with another matrix
        ),
    ),
)
