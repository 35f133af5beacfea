// The Pick tool: show what a click would take, and take it by a click or a box.

import { plane } from "./api.js";
import { $, colour, rimmed } from "./dom.js";
import { edit, waiting } from "./outbox.js";
import { change, oneAtATime, report, store, video, watch, watchFor } from "./store.js";
import { inFrame } from "./viewport.js";

/** Milliseconds that the pointer rests off any object before the server outlines what is there. */
const REST = 250;
/** A drag of fewer screen pixels than this is a click. */
const LEAST_BOX = 6;

/** @type {{of: string, plane: Promise<Plane | null>} | undefined} */
let asked;
let resting;

/** The ids of the listed objects on a frame. The last answer is kept. */
function idsOn(frame) {
  const of = `${frame} ${store.server.listing}`;
  if (asked?.of !== of) asked = { of, plane: plane("ids", { frame }) };
  return asked.plane;
}

/** @type {(ids: Plane | null, frame: number, point: Point) => Thing | undefined} */
function objectAt(ids, frame, point) {
  if (!ids) return undefined;
  const [x, y] = [ids.width, ids.height].map((side, axis) => Math.floor(((point[axis] + 0.5) * side) / video.size[axis]));
  const id = ids.levels[y * ids.width + x];
  return store.server.objects?.find((each) => each.id === id && isSeen(each, frame));
}

/** @type {(thing: Thing, frame: number) => boolean} */
export const isSeen = ({ first, last }, frame) => first <= frame && frame <= last;

/** The pixel that a click would pick at, if any. */
function aim() {
  const { pointer, tool, isPlaying } = store;
  const place = pointer && tool === "pick" && !isPlaying && inFrame(pointer);
  return place && place.isInside ? place.point : null;
}

/** @type {(plane: Plane, level: number) => OffscreenCanvas} A white veil with a bright rim. */
function veil({ levels, width, height }, level) {
  const image = new ImageData(width, height);
  image.data.fill(255);
  for (let at = 0; at < levels.length; at++) {
    const isInner = levels[at] === level && [1, -1, width, -width].every((by) => levels[at + by] === level);
    image.data[4 * at + 3] = isInner ? 70 : levels[at] === level ? 255 : 0;
  }
  const canvas = new OffscreenCanvas(width, height);
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  return canvas;
}

const preview = oneAtATime(async () => {
  const [at, { frame }] = [aim(), store];
  const mask = at && (await plane("preview", { frame, at }));
  const isStillThere = String(aim()) === String(at) && frame === store.frame;
  if (mask && isStillThere) change({ highlight: { key: null, frame, veil: veil(mask, 255) } });
});

/** Highlight the object under the pointer, or the one whose row is pointed at. */
const refresh = oneAtATime(async () => {
  clearTimeout(resting);
  const [at, { frame, pointedRow, server, isPlaying }] = [aim(), store];
  const ids = at || (pointedRow && !isPlaying) ? await idsOn(frame) : null;
  const listed = server.objects?.find((each) => each.key === pointedRow && isSeen(each, frame));
  const thing = at ? objectAt(ids, frame, at) : listed;
  if (!thing || !ids) change({ highlight: null });
  else if (store.highlight?.key !== thing.key || store.highlight.ids !== ids) {
    change({ highlight: { key: thing.key, frame, ids, veil: veil(ids, thing.id) } });
  }
  if (at && !thing) resting = setTimeout(preview, REST);
});

/** @type {(context: CanvasRenderingContext2D, box: number[], scale: number) => void} */
function paintBox(context, [left, top, right, bottom], scale) {
  context.beginPath();
  context.rect(left + 0.5, top + 0.5, right - left, bottom - top);
  rimmed(context, colour("text"), 1.5 / scale, 2 / scale);
}

/** @type {(context: CanvasRenderingContext2D, shown: Wanted, scale: number) => void} */
export function paintPicks(context, { frame }, scale) {
  if (store.highlight?.frame === frame) {
    context.save();
    // The shadow shows the white veil on a white picture.
    Object.assign(context, { imageSmoothingEnabled: true, shadowColor: "#000", shadowBlur: 4 });
    context.drawImage(store.highlight.veil, 0, 0, ...video.size);
    context.restore();
  }
  for (const { at, box } of waiting("pick").filter((each) => each.frame === frame)) {
    paintBox(context, box ?? [-4, 4].flatMap((by) => at.map((side) => side + by / scale)), scale);
  }
}

/** A click keeps the object under it, or with Alt drops it. Where there is none, it picks one. */
async function click(frame, at, isOther) {
  const thing = objectAt(await idsOn(frame), frame, at);
  if (!thing && !isOther) edit("pick", { frame, at });
  if (thing && thing.kept === isOther) edit("choose", { frame, key: thing.key, keep: !isOther });
}

/** @type {(start: Pointer, frame: number) => Gesture} */
export function picking(start, frame) {
  const first = inFrame(start);
  /** @type {number[] | null} */
  let box = null;
  return {
    move(pointer) {
      const isFar = Math.min(Math.abs(pointer.x - start.x), Math.abs(pointer.y - start.y)) >= LEAST_BOX;
      box = isFar && !start.isOther ? [...first.point, ...inFrame(pointer).point] : null;
    },
    paint: (context, scale) => box && paintBox(context, box, scale),
    finish(pointer) {
      const isClick = Math.hypot(pointer.x - start.x, pointer.y - start.y) < 2 * LEAST_BOX;
      if (box) edit("pick", { frame, box });
      else if (isClick && first.isInside) click(frame, first.point, start.isOther).catch(report);
    },
  };
}

function tip() {
  const thing = store.server.objects?.find(({ key }) => key === store.highlight?.key);
  if (!thing) return "Click or drag a box to pick";
  return `${thing.name} ${thing.id} · ${thing.kept ? "Alt+click to drop" : "click to keep"}`;
}

watchFor(
  ["pointer", "pointedRow", "tool", "frame", "isPlaying", "server", "placed"],
  () => [aim(), store.pointedRow, store.frame, store.isPlaying, store.server.listing],
  refresh,
);
watch(["pointer", "highlight", "tool", "isPlaying", "server"], () => {
  Object.assign($("#tip"), { hidden: !aim(), textContent: tip() });
});
