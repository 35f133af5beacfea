"""How to read the `verdicts` product: a row for found objects and one for picked ones, by id."""

FOUND_ROW, PICKED_ROW = range(2)
UNDECIDED, KEPT, DROPPED, REPLACED = range(4)
