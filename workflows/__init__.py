"""Wire stages into a graph."""
