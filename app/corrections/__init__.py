"""The user's own work on a result, and the file that keeps it."""
