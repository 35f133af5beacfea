from pathlib import Path

import pytest


@pytest.fixture
def doubted(finished):
    """The finished video, with low confidence on two frames close together and on one apart."""
    table, low = Path("disc.c2f/confidence.csv"), {3: 0.3, 9: 0.1, 25: 0.4}
    header, *rows = table.read_text(encoding="utf-8").splitlines()
    rows = [f"{row.rpartition(',')[0]},{low.get(frame, 0.9)}" for frame, row in enumerate(rows)]
    table.write_text("\n".join([header, *rows]), encoding="utf-8")
    return finished
