"""Pictures with nothing to hold on to are ordinary input."""

import numpy as np
import pytest
from footage import write_images

import c2f

RANDOM = np.random.default_rng(0)
PICTURES = {
    "black": np.zeros((4, 40, 60, 3), np.uint8),
    "a fade": np.linspace(0, 255, 8, dtype=np.uint8)[:, None, None, None]
    + np.zeros((40, 60, 3), np.uint8),
    "snow": RANDOM.integers(0, 256, (7, 50, 70, 3), np.uint8),
    "one pixel": RANDOM.integers(0, 256, (2, 1, 1, 3), np.uint8),
    "a thin strip": RANDOM.integers(0, 256, (1, 3, 700, 3), np.uint8).repeat(5, axis=0),
    "wide bars": np.pad(
        RANDOM.integers(0, 256, (5, 14, 14, 3), np.uint8), [(0,), (17,), (17,), (0,)]
    ),
}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("workflow", ["default", "paper"])
@pytest.mark.parametrize("name", PICTURES)
def test_it_gives_masks_that_can_be_corrected(tmp_path, name, workflow):
    pictures, out = PICTURES[name], tmp_path / "out"
    result = c2f.run(write_images(tmp_path / "frames", pictures), workflow, out=out)
    assert result.array("masks").shape == pictures.shape[:3]
    assert ((result.confidence >= 0) & (result.confidence <= 1)).all()
    for kind, value in ("keep", 255), ("drop", 0):
        assert c2f.correct(result.video.path, 1, **{kind: [(0, 0)]}, out=out).mask(1)[0, 0] == value
