"""Digests that tell when a result is out of date."""
