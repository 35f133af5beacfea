"""Find what a workflow names: the user's modules and the models' weights."""
