"""Colour spaces and tone mapping."""
