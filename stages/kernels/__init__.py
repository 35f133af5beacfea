"""Per-pixel loops, compiled by numba.

Stages import these inside their functions, so that planning a run does not load numba. A kernel
calls only kernels in its own file, because numba's cache misses an edit to any other.
"""
