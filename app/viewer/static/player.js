// Keep the picture on screen in step with the store: a draft at once, full size when at rest.

import { json, picture } from "./api.js";
import { sleep } from "./dom.js";
import { change, clipOf, isFresh, last, oneAtATime, report, store, video, watch, watchFor } from "./store.js";

/** Milliseconds on one frame before its full-size picture is asked for. */
const REST = 70;
/** How long a quick full-size picture may take before a draft is better than waiting. */
const PATIENCE = { sameFrame: 300, nextFrame: 45 };
/** Playback asks for a picture at most this many milliseconds before it is due. */
const READ_AHEAD = 120;
const MOST_SKIPPED = 10;

/** Counts changes to what should be on screen, so that a late answer never hides a newer one. */
let ticket = 0;
let timer;

/** @type {(frame: number, quality: Quality) => Wanted} */
function wanted(frame, quality) {
  const view = store.isPeeking ? "source" : store.view;
  const zoom = view === "stage" ? store.zoom : undefined;
  return { frame, quality, view, zoom, stage: store.stage, choices: store.choices };
}

function show(next) {
  store.shown?.bitmap.close();
  change({ shown: next });
}

const isSharp = () => store.shown?.ticket === ticket && store.shown.quality === "full";

const lane = (quality) =>
  oneAtATime(async () => {
    if (isSharp() || store.isPlaying) return;
    const mine = ticket;
    const next = { ticket: mine, ...(await picture(wanted(store.frame, quality))) };
    const current = store.shown?.ticket ?? -1;
    if (mine > current || (mine === current && quality === "full")) show(next);
    // Counted from the draft's arrival, so that a slow scrub starts no decoding that slows it more.
    if (mine === ticket && quality === "draft") timer = setTimeout(full, REST);
  });

const [draft, full] = [lane("draft"), lane("full")];

function refresh() {
  if (store.isPlaying) return;
  ticket += 1;
  clearTimeout(timer);
  const step = store.shown?.quality === "full" ? store.frame - store.shown.frame : null;
  // The server holds this frame and its decoder stands at the next, so neither needs a draft.
  if (step === 0 || step === 1) {
    full();
    timer = setTimeout(draft, step ? PATIENCE.nextFrame : PATIENCE.sameFrame);
  } else {
    draft();
  }
}

/** Play in a loop by the clock, skipping frames, and at draft size if it skips too many. */
async function play() {
  const mine = ++ticket;
  const isOn = () => store.isPlaying && ticket === mine;
  const timeOf = (frame) => video.times[frame - video.first] * 1000;
  let [frame, skipped] = [store.frame, 0];
  /** @type {Quality} */
  let quality = "playing";
  /** @type {number | null} When the video's time was 0, by the page's clock. */
  let origin = null;
  const isOverdue = (at) => origin !== null && origin + timeOf(at) < performance.now();
  while (isOn()) {
    if (frame === last) {
      await sleep(origin === null ? 0 : origin + timeOf(last) - performance.now());
      [frame, origin] = [video.first - 1, null];
    }
    frame += 1;
    skipped = Math.max(skipped - 0.25, 0);
    while (frame < last && isOverdue(frame + 1)) {
      [frame, skipped] = [frame + 1, skipped + 1];
    }
    if (skipped > MOST_SKIPPED) quality = "draft";
    const next = { ticket: mine, ...(await picture(wanted(frame, quality))) };
    origin ??= performance.now() - timeOf(frame) + 1000 / video.rate;
    const wait = origin + timeOf(frame) - performance.now();
    setTimeout(() => {
      if (!isOn()) return;
      change({ frame: next.frame });
      show(next);
    }, wait);
    if (wait > READ_AHEAD) await sleep(wait - READ_AHEAD);
  }
}

function dependencies() {
  const { server, frame, view, stage, choices, isPeeking, isPlaying } = store;
  const masks = [server.versions[clipOf(frame)], server.listing, server.objects?.map(({ kept }) => kept)];
  const content = view === "stage" ? [server.stages[stage], store.zoom] : masks;
  return [frame, view, stage, choices, isPeeking, isPlaying, content, server.uploads, server.loads];
}

let resting;

/** Once the user stays on a frame, remember it and have it computed before the others. */
function rest() {
  clearTimeout(resting);
  resting = setTimeout(() => {
    if (store.isPlaying) return;
    history.replaceState(null, "", `#${store.frame}`);
    if (!isFresh(store.frame)) json("focus", { frame: store.frame }).catch(report);
  }, 300);
}

/** @type {(keyof Store)[]} */
const keys = ["server", "frame", "view", "stage", "choices", "isPeeking", "isPlaying", "zoom"];
watchFor(keys, dependencies, refresh);
watch(["server"], () => store.shown?.isStandIn && refresh());
watch(["frame", "isPlaying"], rest);
watch(["isPlaying"], () => {
  if (!store.isPlaying) return;
  play().catch((error) => {
    change({ isPlaying: false });
    report(error);
  });
});
