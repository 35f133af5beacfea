"""Look inside a run: what each stage stored, and pictures of it."""
