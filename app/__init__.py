"""Cut the moving subject out of a video."""
