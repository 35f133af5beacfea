"""Encode frames and sound."""
