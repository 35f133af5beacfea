"""The method's steps, one a module. Each takes arrays and parameters, and returns arrays.

What several stages share is in the subpackages. Nothing here knows of Dask, Zarr or files.
"""
