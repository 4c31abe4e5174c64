"""Evolve controller parameters for MuJoCo simulations through curricula.

The public names are listed in `__init__.pyi`. Each loads on first use, so that `import evo` costs
a worker, or `--help`, next to nothing.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
