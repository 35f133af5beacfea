"""What a function declares with `@c2f.stage` holds in every workflow."""

from pathlib import Path

import pytest

import c2f

MODULE = """
import numpy as np
import c2f

LIGHT = c2f.Product("light", {"data": c2f.Layout("h w", "uint8", "How bright each pixel is.")})

@c2f.stage(LIGHT, margin=2)
def light(frames, clip):
    return frames[clip.own, ..., 0]

@c2f.stage(LIGHT)
def wrong(frames):
    return frames

@c2f.stage(margin=3)
def seen(frames, clip):
    return np.full(len(clip.indices), len(frames))

@c2f.stage(scan="backward")
def countdown(frames, carry):
    return np.full(len(frames), 0 if carry is None else carry[0] + 1)
"""
RUN = "graph run --video disc.mp4 --workflow declared.toml --until"


@pytest.fixture
def wire(cli):
    """Write a workflow file with one `[graph.NAME]` table."""
    Path("declared.py").write_text(MODULE, encoding="utf-8")

    def write(name, function, more=""):
        table = f'[graph.{name}]\nfunction = "declared:{function}"\n{more}'
        Path("declared.toml").write_text(table, encoding="utf-8")
        return "declared.toml"

    return write


@pytest.mark.parametrize(("wiring", "lengths"), [("", (33, 8)), ("margin = 5", (35, 10))])
def test_the_declared_margin_is_read_and_may_be_widened(wire, video, wiring, lengths):
    result = c2f.run(video, wire("seen", "seen", wiring), until="seen")
    assert (result.at("seen", 0), result.at("seen", 34)) == lengths


def test_the_declared_scan_needs_no_wiring(wire, video):
    result = c2f.run(video, wire("countdown", "countdown"), until="countdown")
    assert (result.at("countdown", 0), result.at("countdown", 34)) == (1, 0)


@pytest.mark.parametrize(
    ("function", "wiring", "message"),
    [
        ("seen", "margin = 2", "margin must be 3 or more"),
        ("countdown", 'scan = "forward"', "scan must be 'backward'"),
        ("light", 'product = "trimap"', "product must be 'light'"),
    ],
)
def test_wiring_against_the_declaration_is_refused(wire, function, wiring, message):
    with pytest.raises(c2f.BAD_INPUT, match=message):
        c2f.Workflow.load(wire("own", function, wiring))


def test_a_replacing_function_brings_its_own_margin(wire):
    replaced = c2f.Workflow.load(wire("flow", "seen"))
    assert (replaced.stage("flow").margin, replaced.stage("flow").product.name) == (3, "flow")
    built_in = c2f.Workflow.load().stage("flow")
    assert replaced.with_stage("flow", built_in.function).stage("flow").margin == 1


def test_a_new_product_takes_one_module_and_one_table(cli, wire, video):
    wire("own", "light")
    cli(RUN, "own")
    Path("declared.py").rename("aside.py")  # The record alone describes and draws it.
    found = cli("inspect own --video disc.mp4 --frame 3 --json").json
    assert (found["shape"], found["meaning"]) == ([35, 64, 96], "How bright each pixel is.")
    assert Path(found["picture"]).is_file()

    Path("aside.py").rename("declared.py")
    wire("own", "wrong")
    assert "Return uint8 of shape" in cli(RUN, "own", status=2).err
