"""The plain data that everything else passes around. Needs only NumPy."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Flags = NDArray[np.bool_]
Columns = dict[str, Array]  # name -> one value for each simulation of a batch
