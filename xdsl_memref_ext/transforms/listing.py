"""The addresses of a view whose numbers are all known, one by one."""

from typing import Any

import numpy as np


def addresses(view: Any, indices: list[Any]) -> Any:
    """The address of each element whose index on axis `k` is in `indices[k]`, in their order."""
    found = np.array([view.offset], np.int64)
    for index, stride in zip(indices, view.strides):
        found = np.add.outer(found, np.asarray(index, np.int64) * stride).ravel()
    return found
