"""List, choose, name and pick the objects of a video."""
