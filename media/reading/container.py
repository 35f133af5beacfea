"""Open a video file without letting it open anything else."""

from collections.abc import Iterator
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from c2f.media.errors import MediaError
from c2f.media.limits import MAX_PIXELS, check_size

# Only demuxers that read the one file they are given.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,gif,apng,webp_anim,asf,flv,ogg,mxf,dv,ivf,nut,yuv4mpegpipe,"
    "h264,hevc"
)
_OPTIONS = {
    "format_whitelist": _FORMATS,
    "protocol_whitelist": "file",
    "max_pixels": str(MAX_PIXELS + 2**21),  # Decoders count their padding.
}

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}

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
    """The video track to use. Stills and covers rank last."""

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
    _check_dolby_vision(stream, path)
    return stream


def _check_dolby_vision(stream: VideoStream, path: Path) -> None:
    """Most profiles hold an ordinary picture as well. The others would look green and violet."""
    if record := stream.cctx.coded_side_data.get("dovi_conf"):
        profile, is_compatible = record[2], bool(record[7])
        if profile == 5 or (profile >= 10 and not is_compatible):
            raise MediaError(
                f"{path} is Dolby Vision profile {profile}, whose colours only a Dolby decoder "
                "can show. Export it as HDR10, HLG or SDR first."
            )


def decoder_for(stream: VideoStream) -> VideoCodecContext:
    """A decoder that works on the calling thread."""
    decoder = stream.cctx
    if decoder.name in _ALPHA_DECODERS and tag(stream, "alpha_mode") == "1":
        # FFmpeg's own decoders of WebM drop the alpha.
        other = av.CodecContext.create(_ALPHA_DECODERS[decoder.name], "r")
        assert isinstance(other, VideoCodecContext)
        other.color_trc, other.color_primaries = decoder.color_trc, decoder.color_primaries
        other.colorspace, other.chroma_sample_location = (
            decoder.colorspace,
            decoder.chroma_sample_location,
        )
        decoder = other
    decoder.thread_count = 1
    decoder.options = {"max_pixels": _OPTIONS["max_pixels"]}
    if decoder.name == "hevc":  # Otherwise it hides damage without flagging the frame.
        decoder.options["err_detect"] = "explode"
    return decoder


def tag(stream: VideoStream, name: str) -> str | None:
    """A tag of the track, or else of the file. Matroska writes their names in capitals."""
    tags = [*stream.metadata.items(), *stream.container.metadata.items()]
    return next((value for key, value in tags if key.lower() == name), None)


def packets(container: InputContainer, stream: VideoStream) -> Iterator[Packet]:
    """The stream's packets, without the empty ones that would flush the decoder."""
    return (packet for packet in container.demux(stream) if packet.size)
