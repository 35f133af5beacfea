"""The HTTP requests that the page may make."""

import mimetypes
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from c2f.errors import BAD_INPUT, InputError
from c2f.pipeline.errors import DamagedClip
from c2f.stages.contract.strokes import Correction, Stroke
from c2f.viewer import state
from c2f.viewer.changes import message_for
from c2f.viewer.export_choices import Backgrounds
from c2f.viewer.exporting import Exports, Order
from c2f.viewer.screen import Screen, Wanted, encode
from c2f.viewer.session import Session

STATIC = Path(__file__).with_name("static")
POLL_SECONDS = 0.5
"""How long a request for the state waits for a change. It is also how long it takes to notice
another program's changes, and to shut down."""

Frame = Annotated[int, Body(embed=True, ge=0, description="The frame on screen.")]


def create_app(session: Session, backgrounds: Backgrounds, exports: Exports) -> FastAPI:
    app = FastAPI(openapi_url=None)
    screen = Screen(session, backgrounds)

    def now() -> JSONResponse:
        current, export = state.state(session), exports.latest
        extras = {"export": export and export.describe(), "upload": backgrounds.name}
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

    @app.post("/api/picture")
    def picture(wanted: Wanted) -> Response:
        """If the picture is still being computed, answer with the plain frame and status 202."""
        drawn = screen.draw(wanted)
        content, kind = encode(screen.source(wanted) if drawn is None else drawn)
        return Response(content, 202 if drawn is None else 200, media_type=kind)

    @app.post("/api/correct")
    def correct(frame: Frame, strokes: Annotated[list[Stroke], Body()]) -> Response:
        session.correct(Correction(frame=frame, strokes=tuple(strokes)))
        return now()

    @app.post("/api/undo")
    def undo(frame: Frame, index: Annotated[int, Body(ge=0)]) -> Response:
        session.undo(frame, index)
        return now()

    @app.post("/api/redo")
    def redo(frame: Frame) -> Response:
        session.redo(frame)
        return now()

    @app.post("/api/set")
    def change_settings(frame: Frame, settings: Annotated[dict[str, Any], Body()]) -> Response:
        session.set(frame, settings)
        return now()

    @app.post("/api/focus")
    def focus(frame: Frame) -> Response:
        session.focus(frame)
        return now()

    @app.post("/api/update")
    def update(frame: Frame) -> Response:
        with session.lock:
            session.start(session.job, frame)
        return now()

    @app.post("/api/background")
    async def upload(name: str, request: Request) -> Response:
        path = backgrounds.place_for(name)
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

    for kind in (*BAD_INPUT, OSError, DamagedClip, RequestValidationError, Exception):
        app.add_exception_handler(kind, _failure)
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain.
    app.mount("/", StaticFiles(directory=STATIC, html=True, follow_symlink=True))
    return app


def _failure(_: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        error = InputError(f"Cannot use that {first['loc'][-1]}. {first['msg']}.")
    return JSONResponse({"error": message_for(error)}, 400 if isinstance(error, BAD_INPUT) else 500)
