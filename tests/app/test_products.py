"""A stored product describes itself: its axes have names, and the record holds its meaning."""

from pathlib import Path

import numpy as np
import pytest
import xarray

import c2f

STAGE = """
import numpy as np
import c2f

LIKENESS = c2f.Product("likeness", {
    "data": c2f.Layout("bands bands 2", "float32", "How alike two bands are."),
    "weights": c2f.Layout("bands", "float32", "Each band's weight.", "clip"),
})

@c2f.stage(LIKENESS)
def likeness(frames):
    return {"data": np.ones((len(frames), 3, 3, 2), "f4"), "weights": np.ones(3, "f4")}
"""


def opened(result, stage):
    return xarray.open_zarr(result.entry(stage).path, consolidated=False)


@pytest.mark.filterwarnings("error")
def test_xarray_opens_every_product(first_run):
    for stage, record in first_run.record.stages.items():
        for name in record.arrays if record.only is None else ():
            stored = first_run.array(stage, name)[:]
            np.testing.assert_array_equal(opened(first_run, stage)[name], stored, strict=True)
    assert opened(first_run, "masks").sizes == {"frame": 35, "clip": 2, "H": 64, "W": 96}


def test_a_stage_that_declares_its_own_product(cli, finished):
    Path("alike.py").write_text(STAGE, encoding="utf-8")
    Path("alike.toml").write_text('graph.likeness.function = "alike:likeness"', encoding="utf-8")
    cli("graph run --video disc.mp4 --workflow alike.toml")
    result = c2f.load(finished)
    meanings = {"data": "How alike two bands are.", "weights": "Each band's weight."}
    assert result.stage("likeness").meanings == meanings
    product = opened(result, "likeness")
    assert product["data"].dims == ("frame", "bands", "data_2", "data_3")
    assert product["weights"].dims == ("clip", "bands")
