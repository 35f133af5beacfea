"""Arrays and parameters in, arrays out. Knows no Dask, Zarr or file."""
