"""Time the viewer in Chromium: python benchmarks/viewer_latency.py VIDEO RESULT_FOLDER X,Y

Strokes are dots at X,Y, and the object that is dropped is the kept one seen longest. The edits are
undone, but use a scratch folder, since it is run first.
"""

import random
import shutil
import statistics
import subprocess
import sys
import time

from playwright.sync_api import Page, sync_playwright

import c2f

HELPERS = """async () => {
    const { store, watch, change, seek, isFresh } = await import("./store.js");
    const { edit } = await import("./outbox.js");
    let listener = () => {};
    watch(["shown"], () => listener());
    /** Milliseconds from an action until a picture arrives of which `holds` is true. */
    const timed = (act, holds) => new Promise((resolve) => {
        const started = performance.now();
        listener = () => holds(store.shown) && resolve(performance.now() - started);
        act();
    });
    window.timeSeek = (frame, sharp) => timed(
        () => seek(frame),
        (shown) => shown.frame === frame && (!sharp || shown.quality === "full"),
    );
    window.timeStroke = async (stroke) => {
        const started = performance.now();
        const painted = await timed(
            () => edit("correct", { strokes: [stroke] }),
            () => store.server.corrections.length,
        );
        if (!isFresh(store.frame)) await timed(() => {}, (shown) => isFresh(shown.frame));
        return [painted, performance.now() - started];
    };
    window.timeDrop = (key) => timed(
        () => edit("choose", { key, keep: false }),
        () => !store.server.objects.find((each) => each.key === key).kept,
    );
    window.keptObjects = () => store.server.objects.filter((each) => each.kept);
    window.framesPlayed = async (seconds) => {
        let count = 0;
        listener = () => count++;
        change({ isPlaying: true });
        await new Promise((wake) => setTimeout(wake, 1000 * seconds));
        const quality = store.shown.quality;
        change({ isPlaying: false });
        return `${count / seconds} frames a second, ending at ${quality} quality`;
    };
}"""


def report(name: str, times: list[float]) -> None:
    middle = statistics.median(times)
    print(f"{name}: median {middle:.0f} ms, first {times[0]:.0f}, worst {max(times):.0f}")


def seek(page: Page, frame: int, sharp: bool = False) -> float:
    return float(page.evaluate("([f, sharp]) => timeSeek(f, sharp)", [frame, sharp]))


def undo(page: Page) -> None:
    page.keyboard.press("Control+z")
    page.wait_for_selector("#undo:disabled")
    page.wait_for_selector("#status[data-status=saved]", timeout=0)


def measure_moving(page: Page, frames: range, scattered: list[int]) -> None:
    report("jump to any frame", [seek(page, frame) for frame in scattered[:20]])
    report("scrub backwards", [seek(page, frame) for frame in frames[::-3][:40]])
    report("jump, until sharp", [seek(page, frame, sharp=True) for frame in scattered[20:]])
    print("playback:", page.evaluate("framesPlayed(4)"))


def measure_strokes(page: Page, frames: list[int], point: list[int]) -> None:
    times = []
    for frame in frames:
        seek(page, frame, sharp=True)
        # Repeating the point makes a stroke that no earlier benchmark left in the cache.
        stroke = {"kind": "keep", "points": [point] * random.randint(1, 99), "radius": 9}
        times.append(page.evaluate("(stroke) => timeStroke(stroke)", stroke))
        undo(page)
    report("stroke to its pixels in the mask", [painted for painted, _ in times])
    report("stroke to all that it changes on its frame", [whole for _, whole in times])


def measure_drops(page: Page) -> None:
    thing = max(page.evaluate("keptObjects()"), key=lambda each: each["last"] - each["first"])
    seen = set(range(thing["first"], thing["last"] + 1)) - {int(page.input_value("#frame"))}
    times = []
    for frame in random.Random(0).sample(sorted(seen), min(len(seen), 5)):
        seek(page, frame, sharp=True)
        times.append(page.evaluate("(key) => timeDrop(key)", thing["key"]))
        undo(page)
    report("dropping an object, until it is off the screen", times)


def main(video: str, out: str, point: str) -> None:
    frames = c2f.run(video, out=out).video.frames
    command = [sys.executable, "-c", "from c2f.cli.main import main; main()", "view"]
    command += ["--no-browser", "--video", video, "--out", out]
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as server:
            try:
                page.goto(next(iter(server.stdout or ())).strip())
                page.wait_for_selector("#screen[data-frame]")
                print(f"command to first picture: {time.perf_counter() - started:.1f} s")
                page.wait_for_timeout(3000)
                page.evaluate(HELPERS)
                scattered = random.Random(0).sample(frames[1:], 30)
                measure_moving(page, frames, scattered[:25])
                measure_strokes(page, scattered[25:], [int(value) for value in point.split(",")])
                measure_drops(page)
            finally:
                server.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
