"""Tell objects apart, follow picked ones, and find a chosen one again."""
