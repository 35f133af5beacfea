"""Turn masks into cut-outs and composites."""
