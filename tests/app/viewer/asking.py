"""Ask the viewer's server as the page asks it."""

import io
from contextlib import contextmanager
from pathlib import Path

import httpx
import numpy as np
from PIL import Image

from c2f.viewer.server import serving

DOT = {"kind": "keep", "points": [[4, 5]], "radius": 3}


class Page(httpx.Client):
    def api(self, path, status=200, **body):
        reply = self.post(f"api/{path}", json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def picture(self, frame, view, status=200, **wanted):
        reply = self.post("api/picture", json={"frame": frame, "view": view, **wanted})
        assert reply.status_code == status, reply.text
        return np.asarray(Image.open(io.BytesIO(reply.content)))

    def until(self, holds):
        """The first state of which this is true."""
        seen = -1
        for _ in range(600):
            if (reply := self.get("api/state", params={"seen": seen})).status_code == 200:
                if holds(state := reply.json()):
                    return state
                seen = state["revision"]
        raise AssertionError(state)

    def settled(self, status="saved"):
        state = self.until(lambda state: state["status"] in ("saved", "failed"))
        assert state["status"] == status, state["error"]
        return state

    def export(self, **order):
        self.api("export", **order)
        state = self.until(lambda state: state["export"]["status"] not in ("waiting", "writing"))
        return state["export"]


@contextmanager
def opened(video, **options):
    with (
        serving(Path(video), **options) as viewer,
        Page(base_url=viewer.url, trust_env=False, timeout=120) as page,
    ):
        page.session = viewer.session
        yield page
