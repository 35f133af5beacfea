"""Read and write video, audio and image sequences."""
