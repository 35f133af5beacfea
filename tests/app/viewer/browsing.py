"""Use the page as a person does, with places given in the frame's pixels."""

import re

from PIL import Image

PATIENCE = 90_000
ON_SCREEN = """async (point) => {
    const { scale, x, y } = (await import("./viewport.js")).placement();
    const box = document.querySelector("#screen").getBoundingClientRect();
    return [box.x + x + (point[0] + 0.5) * scale, box.y + y + (point[1] + 0.5) * scale];
}"""
PIXEL = """([selector, x, y]) => {
    const canvas = document.querySelector(selector), box = canvas.getBoundingClientRect();
    return [...canvas.getContext("2d").getImageData(x - box.x, y - box.y, 1, 1).data].slice(0, 3);
}"""


def on_screen(page, point):
    return page.evaluate(ON_SCREEN, list(point))


def click(page, point, **options):
    page.mouse.click(*on_screen(page, point), **options)


def drag(page, start, end):
    """The button stays down."""
    page.mouse.move(*on_screen(page, start))
    page.mouse.down()
    page.mouse.move(*on_screen(page, end), steps=3)


def until(page, holds):
    for _ in range(PATIENCE // 50):
        if holds():
            return
        page.wait_for_timeout(50)
    raise AssertionError("It never happened.")


def colour(page, point):
    return page.evaluate(PIXEL, ["#screen", *on_screen(page, point)])


def wait_for_colour(page, point, wanted):
    until(page, lambda: colour(page, point) == wanted)


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def type_into(box, text):
    box.select_text()
    box.press_sequentially(text)
    box.press("Enter")


def hold(page, path):
    """The list in which such requests wait from now on, until each one's `fallback` is called."""
    held = []
    page.route(re.compile(f"api/{path}"), lambda route: held.append(route))
    return held


def upload(page, folder, rgb):
    Image.new("RGB", (40, 30), tuple(rgb)).save(folder / "behind.png")
    page.locator("#upload").set_input_files(folder / "behind.png")


def open_parameter(page, name):
    press(page, "p")
    box = page.locator(f"[name='{name}']")
    page.locator("details", has=box).locator(".name").click()
    return box
