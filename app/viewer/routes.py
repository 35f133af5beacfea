"""The HTTP requests that the page may make."""

import mimetypes
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from c2f.errors import BAD_INPUT, InputError
from c2f.pipeline.errors import DamagedClip
from c2f.stages.contract.objects import Point
from c2f.stages.contract.strokes import Correction, Stroke
from c2f.stages.contract.types import Bytes
from c2f.stages.labelling.maps import stretched
from c2f.viewer import state
from c2f.viewer.editor import Corners, Editor
from c2f.viewer.export_choices import Backgrounds
from c2f.viewer.exporting import Exports, Order
from c2f.viewer.messages import message_for
from c2f.viewer.screen import Screen, Wanted, encode
from c2f.viewer.session import Session
from c2f.viewer.update import Cancelled

STATIC = Path(__file__).with_name("static")
POLL_SECONDS = 0.5
"""How long a request for the state waits for a change. It is also how long it takes to notice
another program's changes, and to shut down."""

Frame = Annotated[int, Body(embed=True, ge=0, description="The frame on screen.")]
Key = Annotated[str, Body(description="What the state calls an object or a correction.")]


class Repeated(Exception):
    """After a reload the page sends its waiting edits again, and this one had already arrived."""


def create_app(session: Session, backgrounds: Backgrounds, exports: Exports) -> FastAPI:
    tickets: set[str] = set()

    async def only_once(ticket: str = "") -> None:
        if ticket in tickets:
            raise Repeated
        tickets.update(filter(None, [ticket]))

    app = FastAPI(openapi_url=None, dependencies=[Depends(only_once)])
    screen, editor = Screen(session, backgrounds), Editor(session)

    def now(**extras: object) -> JSONResponse:
        current, export = state.state(session), exports.latest
        current |= {"export": export and export.describe()}
        current |= {"upload": backgrounds.name, "uploads": backgrounds.count}
        return JSONResponse(current | extras)

    @app.get("/api/setup")
    def setup() -> Response:
        return JSONResponse(state.setup(session))

    @app.get("/api/state")
    def changed_state(seen: int = -1) -> Response:
        session.follow_files()
        return now() if session.changes.wait(seen, POLL_SECONDS) else Response(status_code=204)

    @app.get("/api/confidence")
    def confidence() -> Response:
        return JSONResponse(state.confidence(session))

    @app.get("/api/doubts")
    def doubts() -> Response:
        return JSONResponse(state.doubts(session))

    @app.get("/api/changed")
    def changed() -> Response:
        return JSONResponse(session.changed)

    @app.get("/api/legend")
    def legend(stage: str) -> Response:
        return JSONResponse(state.stage_legend(session, stage))

    @app.post("/api/ids")
    def ids(frame: Frame) -> Response:
        """The id of the listed object at each pixel."""
        with suppress(DamagedClip):
            if roster := session.masks.roster:
                return _plane(roster.result.at("objects", frame))
        return _plane(None)

    @app.post("/api/preview")
    def preview(frame: Frame, at: Annotated[Point, Body()]) -> Response:
        if (mask := editor.preview(frame, at)) is not None:
            mask = stretched(mask, screen.size("draft"))
        return _plane(mask)

    @app.post("/api/picture")
    def picture(wanted: Wanted) -> Response:
        """If the picture is still being computed, answer with the plain frame and status 202."""
        drawn = screen.draw(wanted)
        content, kind = encode(screen.source(wanted) if drawn is None else drawn)
        return Response(content, 202 if drawn is None else 200, media_type=kind)

    @app.post("/api/background")
    async def upload(name: str, request: Request) -> Response:
        path = backgrounds.new_file()
        with path.open("wb") as file:
            async for chunk in request.stream():
                file.write(chunk)
        await run_in_threadpool(backgrounds.accept, path, name, session.job.video.size)
        session.changes.announce()
        return await run_in_threadpool(now)

    @app.post("/api/export")
    def start_export(order: Order) -> Response:
        exports.start(order)
        return now()

    @app.post("/api/export/cancel")
    def cancel_export() -> Response:
        exports.cancel()
        return now()

    @app.get("/api/export/file")
    def download() -> Response:
        path = exports.latest and exports.latest.path
        if not (path and path.is_file()):
            raise InputError("There is no export to download. Make one first.")
        return FileResponse(path, filename=path.name)

    app.include_router(_edits(editor, now), prefix="/api")
    app.add_exception_handler(Repeated, lambda *_: now())
    for kind in (*BAD_INPUT, OSError, DamagedClip, Cancelled, RequestValidationError, Exception):
        app.add_exception_handler(kind, _failure)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain.
    app.mount("/", StaticFiles(directory=STATIC, html=True, follow_symlink=True))
    return app


def _edits(editor: Editor, now: Callable[..., Response]) -> APIRouter:
    """The requests that change the masks. Each answers with the new state."""
    session, edits = editor.session, APIRouter()

    @edits.post("/correct")
    def correct(frame: Frame, strokes: Annotated[list[Stroke], Body()]) -> Response:
        editor.correct(Correction(frame=frame, strokes=tuple(strokes)))
        return now()

    @edits.post("/delete")
    def delete(frame: Frame, key: Key) -> Response:
        editor.delete(frame, key)
        return now()

    @edits.post("/choose")
    def choose(frame: Frame, key: Key, keep: Annotated[bool, Body()]) -> Response:
        editor.choose(frame, key, keep)
        return now()

    @edits.post("/rename")
    def rename(frame: Frame, key: Key, name: Annotated[str, Body()]) -> Response:
        editor.rename(frame, key, name)
        return now()

    @edits.post("/pick")
    def pick(
        frame: Frame,
        at: Annotated[Point | None, Body()] = None,
        box: Annotated[Corners | None, Body()] = None,
    ) -> Response:
        editor.pick(frame, [at] if at else [], box)
        return now()

    @edits.post("/forget")
    def forget(frame: Frame, key: Key) -> Response:
        editor.forget(frame, key)
        return now()

    @edits.post("/undo")
    def undo(frame: Frame) -> Response:
        return now(visit=editor.travel(frame, is_undo=True))

    @edits.post("/redo")
    def redo(frame: Frame) -> Response:
        return now(visit=editor.travel(frame, is_undo=False))

    @edits.post("/set")
    def change_settings(frame: Frame, settings: Annotated[dict[str, Any], Body()]) -> Response:
        session.set(frame, settings)
        return now()

    @edits.post("/workflow")
    def switch(
        frame: Frame, name: Annotated[Literal["paper", "default", "best"], Body()]
    ) -> Response:
        session.switch(frame, name)
        return now()

    @edits.post("/focus")
    def focus(frame: Frame) -> Response:
        session.focus(frame)
        return now()

    @edits.post("/update")
    def update(frame: Frame) -> Response:
        with session.lock:
            session.start(session.job, frame)
        return now()

    return edits


def _plane(levels: Bytes | None) -> Response:
    """A byte for each pixel, row after row, or no content."""
    if levels is None:
        return Response(status_code=204)
    return Response(levels.tobytes(), headers={"Width": str(levels.shape[1])})


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, Cancelled):
        error = InputError("The viewer is stopping. Start it again.")
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = InputError(f"Cannot use that {first['loc'][-1]}. {first['msg']}.")
    return JSONResponse({"error": message_for(error)}, 400 if isinstance(error, BAD_INPUT) else 500)
