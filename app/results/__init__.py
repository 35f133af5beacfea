"""The result folder: what it holds, and how it is written, read and pruned."""
