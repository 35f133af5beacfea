"""Index and decode video files, images and sound."""
