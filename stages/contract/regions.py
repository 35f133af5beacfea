"""The `regions` product: a table for each clip, with a row for each supervoxel's label."""

ROWS = 2**16
"""One for every possible label. Unused rows have no voxels."""

VOXELS, FRAME, X, Y, L, A, B, TEXTURE, ODDS, GROUP = range(10)
"""The columns: the number of voxels; their mean frame, position, 8-bit Lab colour, gradient and
odds of moving; and the motion group of a tracked point among them, or -1."""
