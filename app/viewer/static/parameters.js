// The stages: their parameters, their progress, and what a change runs again.

import { $, element, iconButton } from "./dom.js";
import { control } from "./form.js";
import { edit, waiting } from "./outbox.js";
import { change, store, video, watch, watchFor } from "./store.js";

/** The stages that a change to the parameter under the pointer would run again. */
let affected = [];

export function showStage(stage) {
  change(stage === "masks" ? { view: "overlay", stage: "" } : { view: "stage", stage });
}

/** A control shows the last value that was sent, so that an answer to an earlier one moves nothing. */
function parameter(name, spec) {
  const commit = (value) => edit("set", { settings: { [name]: value } });
  const { root, show } = control(name, spec, { commit, explains: true });
  const sent = () => waiting("set").map(({ settings }) => settings);
  const value = () => (sent().findLast((each) => name in each) ?? store.server.values)[name] ?? null;
  watchFor(["server", "outbox"], value, () => show(value()));
  return root;
}

/** @param {Setup["stages"][number]} stage */
function section({ name, controls, reruns }) {
  const fields = Object.entries(controls).map(([key, spec]) => parameter(`${name}.${key}`, spec));
  const [note, progress] = [element("span", { className: "note" }), element("progress")];
  const eye = iconButton("eye", `Show ${name}`, () => {
    if (eye.ariaPressed === "true") change({ view: "overlay" });
    else showStage(name);
  });
  const body = element("div", {}, ...fields);
  const title = element("span", { className: "name" }, name);
  const summary = element("summary", {}, title, note, progress, eye);
  const root = element("details", { name: "stage", className: fields.length ? "" : "bare" }, summary, body);
  for (const type of ["pointerenter", "focusin"]) body.addEventListener(type, () => markReruns(reruns));
  for (const type of ["pointerleave", "focusout"]) body.addEventListener(type, () => markReruns([]));

  function refresh() {
    const stage = store.server.stages[name];
    const left = stage?.left ?? 0;
    const isComputing = store.server.status === "computing" && left > 0;
    const willRun = affected.includes(name);
    root.classList.toggle("reruns", willRun);
    progress.hidden = !isComputing;
    if (isComputing) Object.assign(progress, { max: stage.clips, value: stage.clips - left });
    note.textContent = isComputing ? `${left} to go` : willRun ? "reruns" : "";
    eye.disabled = !stage;
    eye.ariaPressed = String(store.view === "stage" && store.stage === name);
  }
  return { root, refresh };
}

function summarise() {
  const { status, stages } = store.server;
  const running = Object.keys(stages).filter((name) => "left" in stages[name]).join(", ");
  if (status === "computing" && running) return `Running ${running}.`;
  const after = affected.length > 1 ? ` and the ${affected.length - 1} marked after it` : "";
  if (affected.length) return `A change here reruns ${affected[0]}${after}.`;
  return "Changes are saved to settings.toml with their masks.";
}

const sections = video.stages.map(section);

function refreshAll() {
  for (const { refresh } of sections) refresh();
  $("#reruns").textContent = summarise();
}

function markReruns(stages) {
  affected = stages;
  refreshAll();
}

$("#parameters .scroll").append(...sections.map(({ root }) => root));
watch(["server", "view", "stage"], refreshAll);
