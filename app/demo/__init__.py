"""Videos with known truth, made from the photographs inside scikit-image."""
