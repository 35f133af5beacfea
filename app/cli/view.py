"""`c2f view`."""

import time
from threading import Thread
from typing import Annotated

import typer

from c2f.cli import options
from c2f.cli.display import console

SECONDS_TO_OPEN = 2


def view(
    video: options.VideoOption,
    workflow: options.LastWorkflowOption = None,
    out: options.OutOption = None,
    cache: options.CacheOption = None,
    workers: options.WorkersOption = None,
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="The port.", show_default="any that is free")
    ] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in the default browser.")] = True,
) -> None:
    """Play, choose objects, correct, tune and export in a browser."""
    import webbrowser

    from c2f.viewer.server import serving
    from c2f.viewer.update import warm_up

    with serving(
        video, out=out, cache=cache, workers=workers, workflow=workflow, port=port
    ) as viewer:
        folder, saved = viewer.session.job.folder.path, viewer.session.masks.saved
        console.print(f"Using {folder}." if saved else f"{folder} holds no run yet; computing one.")
        console.print("Ctrl+C stops the viewer. It is at:")
        print(viewer.url, flush=True)
        if browser:
            Thread(target=webbrowser.open, args=[viewer.url], daemon=True).start()
        time.sleep(SECONDS_TO_OPEN)
        warm_up()
        while True:
            time.sleep(3600)
