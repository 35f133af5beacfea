"""A cached graph of per-clip tasks. Knows no video algorithm."""
