"""The page in Chromium. The tests share one browser and one server, and undo what they edit."""

import re
import shutil
import tomllib

import numpy as np
import pytest
from asking import Page
from browsing import (
    PATIENCE,
    click,
    colour,
    drag,
    hold,
    on_screen,
    open_parameter,
    press,
    type_into,
    until,
    upload,
    wait_for_colour,
)
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import c2f
from c2f.media.video import open_video
from c2f.stages.labelling.maps import deepest
from c2f.viewer.server import serving

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

NAME = "a &amp; 'b' é.mp4"
CUP, CORNER = (89, 62), (150, 84)
BLACK, WHITE, BLUE, RED = [0] * 3, [255] * 3, [0, 0, 255], [255, 0, 0]


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="module")
def server(pair_run, tmp_path_factory):
    folder = shutil.copytree(pair_run, tmp_path_factory.mktemp("page"), dirs_exist_ok=True)
    video, out = (folder / "pair.mp4").rename(folder / NAME), folder / "pair.c2f"
    with (
        serving(video, out=out) as viewer,
        Page(base_url=viewer.url, trust_env=False, timeout=120) as server,
    ):
        server.session, server.video, server.out = viewer.session, video, out
        yield server


@pytest.fixture
def blank(browser, tmp_path):
    with browser.new_context(viewport={"width": 1280, "height": 760}) as context:
        page, errors = context.new_page(), []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", errors.append)
        yield page
        page.screenshot(path=tmp_path / "end.png")
    assert not errors


@pytest.fixture
def page(blank, server):
    url, usual, requests = str(server.base_url), server.session.job.workflow.values(), []
    blank.on("request", lambda request: requests.append(request.url))
    blank.goto(url)
    expect(blank.locator("#screen")).to_have_attribute("data-quality", "full")
    yield blank
    assert all(each.startswith(url) for each in requests)
    while server.session.history.undos:
        server.api("undo", frame=0)
    if tuned := dict(usual.items() - server.session.job.workflow.values().items()):
        server.api("set", frame=0, settings=tuned)
    server.settled()


@pytest.fixture
def inside(server):
    """A point deep in each of the two objects, on frame 0."""
    labels = c2f.load(server.video, out=server.out).labels(0)
    return {number: deepest(labels == number) for number in (1, 2)}


def test_next_doubt_visits_the_worst_frame_of_each_stretch(blank, doubted):
    with serving(doubted) as viewer:
        blank.goto(viewer.url)
        for frame in "9", "25", "9":
            blank.locator("#doubt").click()
            expect(blank.locator("#frame")).to_have_value(frame)
    expect(blank.get_by_role("alert")).to_contain_text("The viewer has stopped")


def test_playing_scrubbing_and_the_address(page, server):
    screen = page.locator("#screen")
    expect(page.locator("h1")).to_have_text(NAME)
    press(page, "Space")
    expect(screen).not_to_have_attribute("data-frame", "0")
    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["width"] - 20, box["y"] + 40)
    page.mouse.down()
    page.mouse.move(box["width"] / 2 + 5, box["y"] + 40, steps=5)
    page.mouse.up()
    expect(screen).to_have_attribute("data-frame", "16")
    expect(screen).to_have_attribute("data-quality", "full")
    for ending, frame in ("10.5", "11"), ("junk", "0"), ("1e999", "31"):
        page.goto("about:blank")
        page.goto(f"{server.base_url}#{ending}")
        expect(screen).to_have_attribute("data-frame", frame)


def test_objects_are_chosen_named_and_exported(page, server, inside):
    def timeline():
        return page.locator("#timeline").evaluate("(canvas) => canvas.toDataURL()")

    press(page, "3")
    wait_for_colour(page, inside[2], WHITE)
    before = timeline()
    page.get_by_role("switch", name="Keep object 2").click()
    page.mouse.move(0, 0)
    wait_for_colour(page, inside[2], BLACK)
    type_into(page.get_by_label("Name of object 1"), "<b>cat</b>")
    expect(page.locator("#changed")).not_to_be_empty()
    assert timeline() != before
    press(page, "e")
    expect(page.locator("#exported")).to_have_text("Takes the kept objects: <b>cat</b> 1.")
    page.locator("#format").select_option("gif")
    with page.expect_download() as download:
        page.locator("#render").click()
    alpha = Image.open(download.value.path()).convert("RGBA").getchannel("A")
    assert [alpha.getpixel(inside[number]) for number in (1, 2)] == [255, 0]


def test_hovering_shows_what_a_click_takes_and_a_click_or_a_box_takes_it(page, server, inside):
    rows, switch = page.locator("#objects li"), page.get_by_role("switch", name="Keep object 1")
    press(page, "3")
    click(page, inside[1], button="right")
    expect(switch).not_to_be_checked()
    expect(page.locator("#changed")).to_have_text("Changed 32 frames, 0–31")  # noqa: RUF001
    for point in CUP, inside[1]:
        page.mouse.move(*on_screen(page, point))
        until(page, lambda at=point: 0 < colour(page, at)[0] < 255)
    expect(page.locator("#tip")).to_contain_text("1 · click to keep")
    expect(rows.first).to_have_attribute("aria-current", "true")
    click(page, inside[1])
    expect(switch).to_be_checked()
    click(page, CUP)
    expect(rows).to_have_count(3)
    press(page, "Control+z")
    expect(rows).to_have_count(2)
    drag(page, (74, 48), (104, 77))
    page.mouse.up()
    expect(rows).to_have_count(3)
    assert [each.box for each in server.session.job.decisions.picks] == [(74, 48, 104, 77)]


def test_a_stroke_is_drawn_whatever_keys_are_pressed_and_is_undone(page, server):
    press(page, "3", "o", "k")  # The ink is hidden, so only the server can change the picture.
    wait_for_colour(page, CORNER, BLACK)
    drag(page, (140, 84), (148, 84))
    press(page, "ArrowRight", "+", "]", "d", "Space")
    page.mouse.move(*on_screen(page, (163, 84)), steps=3)
    page.mouse.up()
    wait_for_colour(page, CORNER, WHITE)
    expect(page.locator("#corrections li")).to_contain_text("Frame 0")
    [[stroke]] = [each.strokes for each in c2f.list_corrections(server.video, out=server.out)]
    assert (stroke.kind, stroke.points[0], stroke.points[-1]) == ("keep", (140, 84), (159, 84))
    assert {y for _, y in stroke.points} == {84}
    press(page, "End", "Control+z")
    expect(page.locator("#frame")).to_have_value("0")
    wait_for_colour(page, CORNER, BLACK)


def test_waiting_strokes_outlast_a_reload_and_deleting_one_is_undone_in_place(page, server):
    rows = page.locator("#corrections li")
    press(page, "k", "c")
    page.route("**/api/correct?*", lambda route: route.abort())
    for x in 130, 140, 150:
        click(page, (x, 84))
    page.reload()
    page.unroute_all()
    expect(rows).to_have_count(3)
    made = server.session.job.corrections
    rows.nth(1).hover()
    place = rows.nth(1).get_by_role("button", name="Delete").bounding_box()
    for clicks in 1, 2:  # By the second click of a double one, another row has taken the place.
        page.mouse.move(place["x"] + 10, place["y"] + 10)
        page.mouse.down(click_count=clicks)
        page.mouse.up(click_count=clicks)
        expect(rows).to_have_count(2)
    press(page, "Control+z")
    expect(rows).to_have_count(3)
    assert server.session.job.corrections == made


def test_mistyped_numbers_change_nothing_and_say_so(page, server):
    alert = page.get_by_role("alert")
    server.api("set", frame=0, settings={"masks.tolerance": 20})
    box = open_parameter(page, "masks.tolerance")
    expect(box).to_have_value("20")
    for text, message in ("80-", "needs a number"), ("-1e12", "cannot be -1e12"):
        type_into(box, text)
        expect(alert).to_contain_text(f"masks.tolerance {message}")
        expect(box).to_have_value("20")
    press(page, "e")
    type_into(grow := page.locator("[name='edge.grow']"), "500")
    expect(alert).to_contain_text("cannot be 500. Give a whole number from -200 up to 200.")
    expect(grow).to_have_value("0")
    press(page, "End")
    type_into(page.locator("#frame"), "8-")
    expect(page.locator("#frame")).to_have_value("31")
    assert server.settled()["values"]["masks.tolerance"] == 20


def test_an_error_offers_the_pages_own_fix(page, server):
    alert = page.get_by_role("alert")
    (server.out / "masks" / "00031.png").unlink()
    press(page, "End")
    expect(alert.locator("p")).to_have_text(re.compile(r"or damaged\. Update the masks\.$"))
    alert.get_by_role("button", name="Update the masks").click()
    until(page, (server.out / "masks" / "00031.png").exists)


def test_a_slider_counts_every_key_while_replies_come_in(page, server):
    box = open_parameter(page, "masks.tolerance")
    box.hover()
    expect(page.locator("#reruns")).to_contain_text("reruns masks")
    held = hold(page, r"set\?")
    page.get_by_label("masks.tolerance slider").focus()
    press(page, "ArrowRight", "ArrowRight")
    for number in range(3):
        until(page, lambda number=number: len(held) > number)
        if number == 1:  # The first reply has come, with a value that the slider has passed.
            press(page, "ArrowRight")
        held[number].fallback()
    expect(box).to_have_value("13")
    server.until(lambda state: state["values"]["masks.tolerance"] == 13)
    expect(page.locator("#status")).to_have_text("Saved")
    settings = tomllib.loads((server.out / "settings.toml").read_text(encoding="utf-8"))
    assert settings["masks"]["tolerance"] == 13


def test_an_export_uses_the_newest_upload(page, tmp_path):
    press(page, "5", "e")
    for rgb in BLUE, RED:  # Both have the same name.
        upload(page, tmp_path, rgb)
        wait_for_colour(page, CORNER, rgb)
    held = hold(page, "background")
    upload(page, tmp_path, BLUE)
    until(page, lambda: held)
    with page.expect_download() as download:
        page.locator("#render").click()
        held[0].fallback()
    assert download.value.suggested_filename == NAME.replace(".mp4", "-composite.mp4")
    with open_video(download.value.path()) as exported:
        [frame] = exported.read(range(1))
        assert len(exported.frames) == 32
    assert np.allclose(frame[CORNER[::-1]], BLUE, atol=12)


def test_export_settings_outlast_matte_a_reload_and_another_program(page, server):
    press(page, "e")
    type_into(page.locator("[name='edge.feather']"), "3")
    page.locator("#format").select_option("webm")
    page.get_by_label("matte", exact=True).check()
    expect(page.locator("#format")).to_have_value("webm")
    page.reload()
    c2f.correct(server.video, 3, keep=[CORNER], out=server.out)
    expect(page.locator("#corrections li")).to_have_count(1)
    expect(page.locator("#format")).to_have_value("webm")
    expect(page.locator("[name='edge.feather']")).to_have_value("3")
    expect(page.get_by_label("matte", exact=True)).to_be_checked()
    c2f.undo(server.video, out=server.out)
    expect(page.locator("#corrections li")).to_have_count(0)


def test_the_keyboard_reaches_and_leaves_every_control(page):
    press(page, "5", "e")
    page.get_by_role("button", name="Colour").click()
    (picker := page.locator("#colour")).evaluate(
        "(input) => input.onclick = (event) => { event.preventDefault(); input.title += '+'; }"
    )
    picker.focus()
    press(page, "Space", "Enter")
    expect(picker).to_have_attribute("title", "++")

    (stage := page.locator("#stage")).focus()
    press(page, "ArrowDown", "ArrowDown")
    expect(stage).to_have_value("flow")
    expect(stage).to_be_focused()

    (frame := page.locator("#frame")).fill("7")
    press(page, "Escape")
    expect(frame).not_to_be_focused()
    expect(frame).to_have_value("0")

    page.locator("#help").click()
    expect(page.locator("#shortcuts")).to_be_visible()
    press(page, "Escape", "Space")
    expect(frame).not_to_have_value("0")
    expect(page.locator("#shortcuts")).to_be_hidden()

    foot = page.locator("#parameters .foot")
    box = open_parameter(page, "frames.pixels")
    before = foot.bounding_box()
    box.focus()
    expect(foot).to_contain_text("reruns frames")
    assert foot.bounding_box() == before


def test_a_stage_has_a_caption_and_a_key_and_is_drawn_for_the_screen(page):
    page.locator("#stage").select_option("supervoxels")
    expect(page.locator("#legend")).to_contain_text("number of the pixel's supervoxel")
    expect(page.locator("#legend li")).to_have_text(["a colour for each cell", "border"])
    wide = on_screen(page, (160, 0))[0] - on_screen(page, (0, 0))[0]
    width = """async () => (await import("./store.js")).store.shown.bitmap.width"""
    until(page, lambda: abs(page.evaluate(width) - wide) < 2)


def test_the_workflow_is_switched_and_a_missing_extra_is_explained(page, server, monkeypatch):
    monkeypatch.setattr("c2f.workflows.loading.weights.LIBRARIES", ["not_installed"])
    server.api("workflow", frame=0, name="paper")
    expect(page.get_by_role("button", name="Paper")).to_have_attribute("aria-pressed", "true")
    expect(page.get_by_role("button", name="Best")).to_be_disabled()
    expect(page.locator("#install")).to_be_visible()
    (default := page.get_by_role("button", name="Default")).click()
    expect(default).to_have_attribute("aria-pressed", "true")


def test_nothing_is_cut_off_in_a_small_window(page):
    outside = """(elements) => elements.filter((each) => {
        const { left, right, bottom, width } = each.getBoundingClientRect();
        const isLow = bottom > document.body.clientHeight + 1 && !each.closest(".scroll");
        return width && (left < 0 || right > innerWidth + 1 || isLow);
    }).map((each) => each.outerHTML)"""
    for width, height in (853, 400), (730, 600), (390, 700):
        page.set_viewport_size({"width": width, "height": height})
        for panel in "bcpe":
            press(page, panel)
            assert not page.locator("button, select, input, canvas").evaluate_all(outside)
        assert page.locator("#screen").bounding_box()["height"] > 150
        assert page.locator("#export .scroll").bounding_box()["height"] > 60
