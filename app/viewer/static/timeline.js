// The transport, and a timeline of pictures, confidence and corrections.

import { json, picture } from "./api.js";
import { $, colour, painter } from "./dom.js";
import { change, isFresh, last, oneAtATime, seek, store, video, watch, watchFor } from "./store.js";

const canvas = $("#timeline");
const count = video.times.length;
const SIDE = 16;
const LANES = { ruler: [0, 18], film: [18, 42], confidence: [63, 28], marks: [94, 16] };
const THUMBNAILS = 24;
const thumbnails = [];

const span = () => canvas.clientWidth - 2 * SIDE;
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
  const [top, height] = LANES.film;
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

/** A bar for each column of pixels: the least confidence of the frames under it. */
function paintConfidence(context) {
  const [top, height] = LANES.confidence;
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
  const y = LANES.marks[0] + LANES.marks[1] / 2;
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
  paintConfidence(context);
  paintMarks(context);
  placePlayhead();
});

function scrub(event) {
  const near = ({ frame }) => Math.abs(xOf(frame + 0.5) - event.offsetX) < 7;
  const mark = event.offsetY > LANES.marks[0] && store.server.corrections.findLast(near);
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
const loadConfidence = oneAtATime(async () => {
  const [confidence, doubts] = await Promise.all([json("confidence"), json("doubts")]);
  change({ confidence, doubts });
});

Object.assign($("#frame"), { min: video.first, max: last });
$("#frame").onchange = () => {
  seek(Number($("#frame").value));
  $("#frame").valueAsNumber = store.frame;
  $("#frame").blur();
};
$("#play").onclick = togglePlaying;
$("#back").onclick = () => seek(store.frame - 1);
$("#forward").onclick = () => seek(store.frame + 1);
$("#doubt").onclick = () => toDoubt(1);

watch(["frame"], placePlayhead);
watch(["confidence"], repaint);
watchFor(["server"], () => [store.server.fresh, store.server.corrections], repaint);
watchFor(["server"], () => store.server.versions, loadConfidence);
watch(["server", "shown"], () => {
  const { stages, versions } = store.server;
  if (store.shown && versions.some(Boolean) && !stages.frames.left) loadThumbnails();
});
watch(["frame"], () => {
  $("#frame").valueAsNumber = store.frame;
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
