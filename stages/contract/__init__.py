"""What a stage is given, what it declares, and how to read the products of other stages."""
