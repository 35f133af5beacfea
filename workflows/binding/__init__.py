"""Bind a workflow's stages to a video, as nodes of the pipeline's graph."""
