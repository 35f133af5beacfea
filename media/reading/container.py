"""Open a video file without letting it open anything else."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from c2f.media.errors import MediaError
from c2f.media.limits import MAX_PIXELS, check_size

# Only demuxers that read the one file they are given.
_FORMATS = "mov,matroska,avi,mpegts,mpeg,gif,apng,asf,flv,ogg,mxf,dv,ivf,nut,yuv4mpegpipe,h264,hevc"
_OPTIONS = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_PIXELS + 2**21),  # Decoders count their padding.
}

type Packet = av.Packet[VideoStream]


def open_container(path: Path) -> InputContainer:
    try:
        return av.open(path, "r", options=_OPTIONS)
    except OSError as error:
        raise MediaError(f"Cannot read {path}: {error.strerror}. Check the path.") from error
    except av.FFmpegError as error:
        raise MediaError(
            f"{path} is not a video, or its header is damaged or missing; playlists are refused. "
            "Give a whole MP4, MOV, MKV, WebM, AVI, MTS or GIF file, or a folder of images."
        ) from error


def main_stream(container: InputContainer, path: Path) -> VideoStream:
    """The video track to use, set to decode on the calling thread. Stills and covers rank last."""

    def rank(stream: VideoStream) -> tuple[bool, bool, int]:
        default = Disposition.default in stream.disposition
        return stream.frames != 1, default, stream.cctx.width * stream.cctx.height

    streams = [
        stream
        for stream in container.streams.video
        if stream.cctx and Disposition.attached_pic not in stream.disposition
    ]
    if not streams:
        raise MediaError(f"{path} has no video track that can be decoded. Give a video file.")
    stream = max(streams, key=rank)
    check_size(path, (stream.cctx.width, stream.cctx.height))
    stream.cctx.thread_count = 1
    stream.cctx.options = {"max_pixels": _OPTIONS["max_pixels"]}
    if stream.cctx.name == "hevc":  # Otherwise it hides damage without flagging the frame.
        stream.cctx.options["err_detect"] = "explode"
    return stream


def packets(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    """The stream's packets, without the empty ones that would flush the decoder."""
    return (packet for packet in container.demux(stream) if packet.size)
