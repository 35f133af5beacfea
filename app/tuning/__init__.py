"""Compare settings, and say what a change would compute."""
