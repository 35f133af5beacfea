"""Run a plan's tasks on threads or on a cluster."""
