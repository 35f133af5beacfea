"""What a stage is given, and what it declares."""
