"""Check the theory of Fractional Langevin Monte Carlo against computation."""

import lazy_loader

__version__ = "0.1.0"

# The public names are those of __init__.pyi. Each loads on first use, so that `flmc --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
