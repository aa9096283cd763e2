"""The numbers that ranking needs of every chunk, in a form that loads without decoding."""

import numpy as np

CHUNK_ROW = np.dtype(
    [
        ("id", "<i8"),
        ("vector_key", "<i8"),
        ("start", "<i4"),
        ("end", "<i4"),
        ("body_terms", "<u2"),
        ("symbol_terms", "<u2"),
        ("prose_terms", "<u2"),
        ("kind", "u1"),
        ("continues", "?"),
        # How many chunks earlier its definition begins.
        ("from_opener", "<u2"),
    ]
)
