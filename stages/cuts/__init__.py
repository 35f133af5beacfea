"""Colour models and minimum cuts."""
