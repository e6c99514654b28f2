"""Serialisation of arrays and JSON values to compressed bytes. Unlike pickle, reading executes no code."""

import json
import math
from compression import zstd
from typing import Any

import numpy as np
from numpy.typing import NDArray

_HEADER_LENGTH_BYTES = 8


def pack_fields(**fields: Any) -> bytes:
    """Serialise `fields`, each of which is a NumPy array or a JSON-serialisable value."""
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    json_values = {name: value for name, value in fields.items() if name not in arrays}
    layout = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    header = json.dumps([json_values, layout], ensure_ascii=False).encode(errors="surrogatepass")
    parts = [
        len(header).to_bytes(_HEADER_LENGTH_BYTES),
        header,
        *(array.tobytes() for array in arrays.values()),
    ]
    return zstd.compress(b"".join(parts), level=1)


def unpack_fields(compressed_data: bytes | memoryview, *, copy: bool = True) -> dict[str, Any]:
    """Without `copy`, the arrays are read-only, and may be unaligned."""
    data = zstd.decompress(compressed_data)
    offset = _HEADER_LENGTH_BYTES + int.from_bytes(data[:_HEADER_LENGTH_BYTES])
    fields, layout = json.loads(data[_HEADER_LENGTH_BYTES:offset])
    for name, (dtype, shape) in layout.items():
        array = np.frombuffer(data, dtype, math.prod(shape), offset)
        fields[name] = array.reshape(shape, copy=copy)
        offset += array.nbytes
    return fields


def encode_text(text: str) -> NDArray[np.uint8]:
    """Return `text` as UTF-8. As a field, a long text is read and written much faster than a JSON string."""
    return np.frombuffer(text.encode(errors="surrogatepass"), np.uint8)


def decode_text(field: NDArray[np.uint8] | str) -> str:
    """Return the text of a field that is either the result of `encode_text` or a JSON string."""
    return field if isinstance(field, str) else str(field.data, "utf-8", "surrogatepass")


def downcast_integers(values: NDArray[np.integer]) -> NDArray[np.unsignedinteger]:
    """Cast non-negative `values` to the smallest dtype that can represent them."""
    return values.astype(np.min_scalar_type(int(values.max(initial=0))))
