"""The captions and keys of the stages' pictures, and pictures drawn for a screen."""

import numpy as np

from c2f.inspection import drawing
from c2f.inspection.legends import KEYS, legend
from c2f.inspection.pictures import PAINTERS, picture


def test_every_stage_that_ran_has_a_caption_and_a_key(first_run):
    for name, stage in first_run.record.stages.items():
        if stage.only != []:
            assert legend(stage).caption == stage.meanings["data"]
            assert legend(stage).key or name == "frames"


def test_a_product_without_a_key_still_has_its_caption(first_run, monkeypatch):
    own = first_run.stage("trimap").model_copy(update={"product": "own"})
    assert list(legend(own).key) == ["least to greatest"]
    monkeypatch.setitem(PAINTERS, "own", PAINTERS["trimap"])
    assert (legend(own).caption, legend(own).key) == (own.meanings["data"], {})


def test_the_key_of_the_flow_has_the_colours_of_its_picture():
    assert (KEYS["flow"]["right"], KEYS["flow"]["still"]) == ([[255, 0, 0]], [[255, 255, 255]])


def test_supervoxels_have_lines_one_screen_pixel_wide(first_run, monkeypatch):
    def drawn(level):
        for name in "YELLOW", "BORDER":
            monkeypatch.setattr(f"c2f.inspection.pictures.{name}", (level,) * 3)
        return [picture(first_run, "supervoxels", 3, screen) for screen in (None, (768, 512))]

    dark, light = drawn(0), drawn(255)
    small, large = ((a != b).any(axis=2).mean() for a, b in zip(dark, light, strict=True))
    assert dark[1].shape == (512, 768, 3)
    assert 0 < large < small / 5


def test_each_object_is_tinted_in_its_own_colour():
    ids = np.zeros((5, 12), np.uint8)
    ids[:, :4], ids[:, 8:] = 1, 2
    drawn = drawing.tinted(np.zeros((5, 12, 3), np.uint8), ids)
    assert np.allclose(drawn[2, [1, 9]], drawing.OBJECT_COLOURS[1:3] * 0.45, atol=1)
    assert not drawn[:, 4:8].any()
