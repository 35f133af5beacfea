"""The pretrained models of the `best` workflow."""
