"""All that touches Numba's internals: the decorators, the cache on disk, and vector types."""
