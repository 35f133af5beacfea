// The transport, and a timeline of pictures, objects, confidence, changes and corrections.

import { json, picture } from "./api.js";
import { $, colour, painter, textBox } from "./dom.js";
import { mistake } from "./form.js";
import { change, isFresh, last, oneAtATime, seek, store, video, watch, watchFor } from "./store.js";

const canvas = $("#timeline");
const count = video.times.length;
const SIDE = 16;
const RULER = 18;
/** Each lane's top and height, in hundredths of what lies below the ruler. */
const LANES = { film: [0, 32], objects: [35, 24], confidence: [61, 20], marks: [83, 13] };
const THUMBNAILS = 24;
const thumbnails = [];

const span = () => canvas.clientWidth - 2 * SIDE;
function lane(name) {
  const [top, height] = LANES[name].map((share) => Math.round((share * (canvas.clientHeight - RULER)) / 100));
  return [RULER + top, height];
}

/** Where a frame starts on the canvas. */
const xOf = (frame) => SIDE + ((frame - video.first) / count) * span();

function clock(seconds, decimals) {
  const rounded = Number(seconds.toFixed(decimals));
  const rest = (rounded % 60).toFixed(decimals).padStart(decimals ? decimals + 3 : 2, "0");
  return `${Math.floor(rounded / 60)}:${rest}`;
}

function paintRuler(context) {
  const [start, end] = [video.times[0], video.times[count - 1]];
  const steps = [0.1, 0.2, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600];
  const step = steps.find((each) => (each / (end - start)) * span() > 70) ?? 7200;
  Object.assign(context, { fillStyle: colour("quiet"), font: "10px system-ui, sans-serif" });
  for (let tick = Math.ceil(start / step); tick * step <= end; tick++) {
    const x = xOf(video.first + video.times.findIndex((time) => time >= tick * step - 1e-3));
    context.fillRect(Math.round(x), 6, 1, 9);
    if (x < span() - 30) context.fillText(clock(tick * step, step < 1 ? 1 : 0), x + 5, 13);
  }
}

function paintFilm(context) {
  const [top, height] = lane("film");
  const width = (height * video.size[0]) / video.size[1];
  context.save();
  context.beginPath();
  context.roundRect(SIDE, top, span(), height, 4);
  context.clip();
  Object.assign(context, { fillStyle: colour("raised") }).fill();
  context.globalAlpha = 0.8;
  for (let x = 0; x < span(); x += width + 1) {
    const index = Math.min(Math.floor(((x + width / 2) / span()) * THUMBNAILS), THUMBNAILS - 1);
    if (thumbnails[index]) context.drawImage(thumbnails[index], SIDE + x, top, width, height);
  }
  context.restore();
}

/** A bar from each object's first frame to its last, in the first row that has room for it. */
function paintObjects(context) {
  const ends = [];
  const bars = (store.server.objects ?? []).toSorted((a, b) => a.first - b.first).map((thing) => {
    const free = ends.findIndex((end) => end < thing.first);
    const row = free < 0 ? ends.length : free;
    ends[row] = thing.last;
    return { ...thing, row };
  });
  const [top, height] = lane("objects");
  const pitch = Math.min(height / ends.length, 9);
  for (const { first, last: final, row, kept, colour: own } of bars) {
    context.beginPath();
    const y = top + (height - pitch * ends.length) / 2 + row * pitch;
    context.roundRect(xOf(first), y, Math.max(xOf(final + 1) - xOf(first), 2), pitch * 0.7, 3);
    Object.assign(context, { fillStyle: own, globalAlpha: kept ? 0.95 : 0.22 }).fill();
  }
  context.globalAlpha = 1;
}

/** The frames that the last edit changed. The bars are taller where it changed more. */
function paintChanges(context) {
  const [top, height] = lane("marks");
  context.fillStyle = colour("changed");
  store.changed?.forEach((share, index) => {
    const [left, right] = [0, 1].map((edge) => Math.round(xOf(video.first + index + edge)));
    const tall = 2 + Math.sqrt(share) * (height - 2);
    if (share) context.fillRect(left, top + height - tall, Math.max(right - left, 1), tall);
  });
}

function changeText() {
  if (!store.changed) return "";
  const frames = store.changed.flatMap((share, index) => (share ? [video.first + index] : []));
  if (frames.length < 2) return frames.length ? `Changed frame ${frames[0]}` : "No frame changed";
  return `Changed ${frames.length} frames, ${frames[0]}–${frames.at(-1)}`;
}

/** A bar for each column of pixels: the least confidence of the frames under it. */
function paintConfidence(context) {
  const [top, height] = lane("confidence");
  Object.assign(context, { fillStyle: colour("well") }).fillRect(SIDE, top, span(), height);
  const [sure, doubtful] = [colour("accent"), colour("doubt")];
  for (let x = 0; x < span(); x++) {
    const from = Math.floor((x / span()) * count);
    const values = store.confidence.slice(from, Math.max(((x + 1) / span()) * count, from + 1));
    if (!values.every((value) => value !== null)) continue;
    const start = video.first + from;
    const least = Math.min(...values);
    const isDoubtful = store.doubts.some((doubt) => doubt.first < start + values.length && doubt.last >= start);
    const strength = isFresh(start) ? 1 : 0.3;
    const y = top + (1 - least) * (height - 2);
    context.fillStyle = isDoubtful ? doubtful : sure;
    context.globalAlpha = strength * 0.2;
    context.fillRect(SIDE + x, isDoubtful ? top : y, 1, isDoubtful ? height : top + height - y);
    context.globalAlpha = strength * 0.9;
    context.fillRect(SIDE + x, y, 1, 2);
  }
  context.globalAlpha = 1;
}

export const kindOf = ({ strokes }) => strokes.at(-1)?.kind ?? "keep";
export const isInRange = (frame) => frame >= video.first && frame <= last;

function paintMarks(context) {
  const [top, height] = lane("marks");
  const y = top + height / 2;
  for (const correction of store.server.corrections.filter(({ frame }) => isInRange(frame))) {
    context.fillStyle = colour(kindOf(correction));
    context.fill(new Path2D(`M${xOf(correction.frame + 0.5)} ${y - 5}l5 5-5 5-5-5z`));
  }
}

/** The playhead is an element of its own, so that playing repaints nothing here. */
function placePlayhead() {
  $("#playhead").style.translate = `${Math.round(xOf(store.frame + 0.5))}px`;
}

const repaint = painter(canvas, (context) => {
  paintRuler(context);
  paintFilm(context);
  paintObjects(context);
  paintConfidence(context);
  paintChanges(context);
  paintMarks(context);
  placePlayhead();
});

function scrub(event) {
  const near = ({ frame }) => Math.abs(xOf(frame + 0.5) - event.offsetX) < 7;
  const mark = event.offsetY > lane("marks")[0] && store.server.corrections.findLast(near);
  seek(mark ? mark.frame : video.first + Math.floor(((event.offsetX - SIDE) / span()) * count));
}

canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  scrub(event);
};
canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && scrub(event);

/** Go to the nearest of these frames in a direction, round the end if need be. */
function jump(frames, direction) {
  const ordered = frames.toSorted((a, b) => (a - b) * direction);
  seek(ordered.find((frame) => (frame - store.frame) * direction > 0) ?? ordered[0] ?? store.frame);
}

export function toCorrection(direction) {
  jump(store.server.corrections.map(({ frame }) => frame).filter(isInRange), direction);
}

export const toDoubt = (direction) => jump(store.doubts.map(({ worst }) => worst), direction);
export const togglePlaying = () => change({ isPlaying: !store.isPlaying });

const loadThumbnails = oneAtATime(async () => {
  while (thumbnails.length < THUMBNAILS) {
    const frame = video.first + Math.floor(((thumbnails.length + 0.5) / THUMBNAILS) * count);
    thumbnails.push((await picture({ frame, view: "source", quality: "thumbnail" })).bitmap);
    repaint();
  }
});
const loadChanges = oneAtATime(async () => change({ changed: await json("changed") }));
const loadConfidence = oneAtATime(async () => {
  const [confidence, doubts] = await Promise.all([json("confidence"), json("doubts")]);
  change({ confidence, doubts });
});

Object.assign($("#frame"), { min: video.first, max: last });
const showFrame = () => ($("#frame").valueAsNumber = store.frame);

function takeFrame() {
  const error = mistake("The frame", { type: "integer", minimum: video.first, maximum: last }, $("#frame"));
  change({ error });
  if (error) showFrame();
  else seek($("#frame").valueAsNumber);
}

textBox($("#frame"), takeFrame, showFrame);
$("#frame").onfocus = () => change({ isPlaying: false });
$("#play").onclick = togglePlaying;
$("#back").onclick = () => seek(store.frame - 1);
$("#forward").onclick = () => seek(store.frame + 1);
$("#doubt").onclick = () => toDoubt(1);

watch(["frame"], placePlayhead);
watch(["confidence", "changed"], repaint);
watch(["changed"], () => ($("#changed").textContent = changeText()));
watchFor(["server"], () => store.server.isCompared && store.server.versions, loadChanges);
watchFor(["server"], () => [store.server.fresh, store.server.corrections, store.server.objects], repaint);
watchFor(["server"], () => store.server.versions, loadConfidence);
watch(["server", "shown"], () => {
  const { stages, versions } = store.server;
  if (store.shown && versions.some(Boolean) && !stages.frames.left) loadThumbnails();
});
watch(["frame"], () => {
  showFrame();
  $("#clock").textContent = clock(video.times[store.frame - video.first], 2);
});
watch(["frame", "confidence"], () => {
  const value = store.confidence[store.frame - video.first];
  $("#confidence").textContent = value === null ? "" : `Confidence ${Math.round(value * 100)}%`;
});
watch(["doubts"], () => ($("#doubt").disabled = !store.doubts.length));
watch(["isPlaying"], () => {
  $("#play use").setAttribute("href", `icons.svg#${store.isPlaying ? "pause" : "play"}`);
});
