"""Check a job, fill the cache for it, and pick up earlier runs."""
