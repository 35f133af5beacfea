"""Numba loops, imported late. A kernel calls only kernels in its own file."""
