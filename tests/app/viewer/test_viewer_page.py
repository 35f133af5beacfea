"""The page in Chromium. Screenshots of each step are left in the test's temporary folder."""

import re
import shutil
import tomllib

import numpy as np
import pytest
from footage import write_video
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import c2f
from c2f.media.video import open_video
from c2f.viewer.server import serving

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")

SIZE = 96, 64
NAME = "a &amp; 'b' é.mp4"
PATIENCE = 90_000
PIXEL = """([x, y]) => {
    const canvas = document.querySelector("#screen"), box = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data].slice(0, 3);
}"""


@pytest.fixture
def page():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 760})
        page.set_default_timeout(PATIENCE)
        errors = []
        page.on("pageerror", errors.append)
        yield page
        assert not errors


def on_screen(page, x, y):
    """Where a pixel of the frame is, in a frame that is fitted by its height."""
    box = page.locator("#screen").bounding_box()
    scale = (box["height"] - 14) / SIZE[1]
    return box["x"] + box["width"] / 2 + (x + 0.5 - SIZE[0] / 2) * scale, box["y"] + (
        y + 0.5
    ) * scale


def wait_for_colour(page, at, colour):
    for _ in range(PATIENCE // 50):
        if page.evaluate(PIXEL, at) == colour:
            return
        page.wait_for_timeout(50)
    raise AssertionError(f"{at} never became {colour}")


def test_next_doubt_visits_the_worst_frame_of_each_stretch(page, doubted):
    with serving(doubted) as viewer:
        page.goto(viewer.url)
        for frame in "9", "25", "9":
            page.locator("#doubt").click()
            expect(page.locator("#frame")).to_have_value(frame, timeout=10_000)


def test_scrub_draw_undo_tune_and_export(page, tmp_path):
    video, out = write_video(tmp_path / NAME), tmp_path / "result"
    screen, status, requests = page.locator("#screen"), page.locator("#status"), []
    page.on("request", lambda request: requests.append(request.url))

    with serving(video, out=out) as viewer:
        page.goto(viewer.url)
        expect(page.locator("h1")).to_have_text(NAME)
        expect(status).to_have_text("Saved")
        page.screenshot(path=tmp_path / "1-opened.png")

        # Play, then scrub backwards.
        page.keyboard.press("Space")
        expect(screen).not_to_have_attribute("data-frame", "0")
        box = page.locator("#timeline").bounding_box()
        page.mouse.move(box["width"] - 20, box["y"] + 40)
        page.mouse.down()
        page.mouse.move(box["width"] / 2, box["y"] + 40, steps=5)
        page.mouse.up()
        expect(screen).to_have_attribute("data-frame", "17")
        expect(screen).to_have_attribute("data-quality", "full")

        # Draw on the mask, with the ink hidden, so that only the server can change it.
        page.get_by_role("button", name="Mask", exact=True).click()
        page.keyboard.press("o")
        spot = on_screen(page, 88, 58)
        level = int(c2f.load(video, out=out).mask(17)[58, 88])
        kind = "drop" if level else "keep"
        page.keyboard.press(kind[0])
        wait_for_colour(page, spot, [level] * 3)
        page.mouse.move(*on_screen(page, 80, 58))
        page.mouse.down()
        page.mouse.move(*on_screen(page, 100, 58), steps=4)
        page.mouse.up()
        wait_for_colour(page, spot, [255 - level] * 3)
        expect(page.locator("#corrections li")).to_contain_text("Frame 17")
        [[stroke]] = [each.strokes for each in c2f.list_corrections(video, out=out)]
        assert (stroke.kind, stroke.points[0], stroke.points[-1]) == (kind, (80, 58), (95, 58))
        page.screenshot(path=tmp_path / "2-corrected.png")
        page.keyboard.press("Control+z")
        wait_for_colour(page, spot, [level] * 3)
        expect(page.locator("#corrections li")).to_have_count(0)

        # Change a number of the last stage that has one, wrongly and then rightly.
        page.keyboard.press("p")
        section = page.locator("#parameters details:has([type=number])").last
        section.locator(".name").click()
        section.locator(".icon").first.click()
        number = section.locator("[type=number]").first
        stage, key = number.get_attribute("name").split(".")
        number.hover()
        expect(page.locator("#reruns")).to_have_text(re.compile(f"reruns {stage}"))
        usual = number.input_value()
        number.fill("-1e12")
        number.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(f"{stage}.{key} cannot be")
        expect(number).to_have_value(usual)
        page.screenshot(path=tmp_path / "3-refused.png")
        slider = section.locator("[type=range]").first
        is_least = float(slider.input_value()) == float(slider.get_attribute("min"))
        slider.press("ArrowRight" if is_least else "ArrowLeft")
        expect(section.locator(".control").first).to_contain_class("changed")
        expect(status).to_have_text("Saved")
        settings = tomllib.loads((out / "settings.toml").read_text(encoding="utf-8"))
        assert settings[stage][key] == float(number.input_value()) != float(usual)

        # Export on an uploaded background.
        Image.new("RGB", (40, 30), (0, 0, 255)).save(tmp_path / "blue.png")
        page.locator("#tabs").get_by_text("Export").click()
        page.get_by_text("On a background").click()
        page.locator("#upload").set_input_files(tmp_path / "blue.png")
        page.locator("[name='edge.feather']").fill("1")
        page.keyboard.press("Enter")
        page.get_by_text("Subject layer").click()
        page.locator("[name='subject.size']").fill("0.5")
        page.keyboard.press("Enter")
        wait_for_colour(page, spot, [0, 0, 255])
        with page.expect_download() as download:
            page.locator("#render").click()
        assert download.value.suggested_filename == NAME.replace(".mp4", "-composite.mp4")
        download.value.save_as(tmp_path / "download.mp4")
        page.screenshot(path=tmp_path / "4-exported.png")

    expect(page.get_by_role("alert")).to_contain_text("The viewer has stopped")
    with open_video(tmp_path / "download.mp4") as exported:
        [frame] = exported.read(range(17, 18))
        assert len(exported.frames) == 35
    assert np.allclose(frame[58, 88], (0, 0, 255), atol=12)
    assert all(url.startswith(viewer.url) for url in requests)
