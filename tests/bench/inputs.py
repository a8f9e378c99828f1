"""Random stacks of the kinds that workloads.h names. No step's time depends on which numbers are drawn."""

import numpy as np

MASK_SHARES = {"sparse_mask": 0.3, "dense_mask": 0.999}


def input_of(row: dict) -> np.ndarray:
    random, shape, dtype = np.random.default_rng(0), row["shape"], np.dtype(row["dtype"])
    if row["input"] in MASK_SHARES:
        return (random.random(shape, np.float32) < MASK_SHARES[row["input"]]).astype(dtype)
    if row["input"] == "layers":
        return np.broadcast_to(random.random((shape[0], 1, 1), np.float32), shape).copy()
    if dtype.kind == "u":
        return random.integers(0, np.iinfo(dtype).max, shape, dtype, endpoint=True)
    return (random.random(shape, np.float32) + np.float32(0.1)).astype(dtype, copy=False)
