"""Files that the `ffmpeg` command cannot write by itself."""

import struct
from fractions import Fraction

import av
import numpy as np
from PIL import ImageCms


def add_to_sample_entry(path, name, content):
    """Add a box to the description of the first track of an MP4 whose index is at its end."""
    data, added = bytearray(path.read_bytes()), box(name, content)
    starts = [data.rindex(b"moov")]
    for parent in b"trak", b"mdia", b"minf", b"stbl", b"stsd":
        starts.append(data.index(parent, starts[-1]))
    entry = starts[-1] + 16
    end = entry - 4 + int.from_bytes(data[entry - 4 : entry])
    for start in *starts, entry:
        data[start - 4 : start] = (int.from_bytes(data[start - 4 : start]) + len(added)).to_bytes(4)
    path.write_bytes(data[:end] + added + data[end:])
    return path


def box(name, *parts):
    content = b"".join(parts)
    return (len(content) + 8).to_bytes(4) + name + content


def separate_fields(path, levels):
    """32x32 H.264 in which each field is a packet: uncompressed, and of one grey level each."""

    def number(value):
        return f"{value + 1:b}".zfill(2 * (value + 1).bit_length() - 1)

    def padded(bits):
        return int(bits + "0" * (-len(bits) % 8), 2).to_bytes(-(-len(bits) // 8))

    # Main profile, order by frame number, one reference, 2x1 pairs of macroblocks, fields allowed.
    sequence = f"{77:08b}{0:08b}{30:08b}11{number(2)}{number(1)}0{number(1)}1" + "00100" + "1"
    headers = b"\0\0\1\x67" + padded(sequence) + b"\0\0\1\x68" + padded("11001110001110001")
    with av.open(path, "w") as container:
        stream = container.add_mux_stream("h264", rate=50, width=32, height=32)
        for field, level in enumerate(levels):
            start = f"1{number(7)}1{field // 2:04b}1{field % 2}" + ("0" if field else "100") + "1"
            block = bytes([level] * 256 + [128] * 128)
            body = padded(start + number(25)) + block + padded(number(25)) + block + b"\x80"
            packet = av.Packet((b"\0\0\1\x61" if field else headers + b"\0\0\1\x65") + body)
            packet.stream, packet.time_base, packet.is_keyframe = stream, Fraction(1, 50), not field
            packet.pts, packet.dts, packet.duration = field, field, 1
            container.mux(packet)
    return path


def tiled_heic(path, tiles, size):
    """A photograph made of 2x2 tiles, each an MP4 that holds one HEVC frame of 64x64."""
    payloads = [struct.pack(">4B2H", 0, 0, 1, 1, *size)]
    for tile in tiles:
        with av.open(tile) as container:
            configuration = container.streams.video[0].cctx.extradata
            payloads.append(bytes(next(container.demux())))
    zero, items = bytes(4), range(1, 6)

    def head(offset):
        starts = offset + np.cumsum([0, *map(len, payloads)])
        places = (struct.pack(">3H2I", n, 0, 1, starts[n - 1], len(payloads[n - 1])) for n in items)
        kinds = (struct.pack(">B3x2H4sx", 2, n, 0, b"hvc1" if n > 1 else b"grid") for n in items)
        sizes = (box(b"ispe", zero, struct.pack(">2I", *each)) for each in (size, (64, 64)))
        uses = [b"\0\1\1\2", *(struct.pack(">H3B", n, 2, 0x81, 3) for n in items[1:])]
        return box(b"ftyp", b"heic", zero, b"mif1heic") + box(
            b"meta",
            zero,
            box(b"hdlr", zero, zero, b"pict", bytes(13)),
            box(b"pitm", zero, b"\0\1"),
            box(b"iloc", zero, b"\x44\0\0\5", *places),
            box(b"iinf", zero, b"\0\5", *(box(b"infe", kind) for kind in kinds)),
            box(b"iref", zero, box(b"dimg", struct.pack(">6H", 1, 4, *items[1:]))),
            box(
                b"iprp",
                box(b"ipco", box(b"hvcC", configuration), *sizes),
                box(b"ipma", zero, b"\0\0\0\5", *uses),
            ),
        )

    path.write_bytes(head(len(head(0)) + 8) + box(b"mdat", *payloads))
    return path


def display_p3():
    """An ICC profile: sRGB's, with the primaries of Display P3."""
    data = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    primaries = {
        b"rXYZ": (0.5151, 0.2412, -0.0011),
        b"gXYZ": (0.2920, 0.6922, 0.0419),
        b"bXYZ": (0.1571, 0.0666, 0.7841),
    }
    for name, xyz in primaries.items():
        (offset,) = struct.unpack_from(">I", data, data.index(name) + 4)
        struct.pack_into(">3i", data, offset + 8, *(round(each * 65536) for each in xyz))
    return bytes(data)
