// The stages: their parameters, their progress, and what a change runs again.

import { $, element, iconButton } from "./dom.js";
import { control } from "./form.js";
import { change, edit, store, video, watch, watchFor } from "./store.js";

/** The stages that a change to the parameter under the pointer would run again. */
let affected = [];

export function showStage(stage) {
  change(stage === "masks" ? { view: "overlay", stage: "" } : { view: "stage", stage });
}

function parameter(name, spec) {
  const refresh = () => show(store.server.values[name]);
  async function commit(value) {
    await edit("set", () => ({ settings: { [name]: value } }));
    refresh();
  }
  const { root, show } = control(name, spec, { commit, explains: true });
  watchFor(["server"], () => store.server.values[name] ?? null, refresh);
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
  if (affected.length) return `A change here reruns ${affected.join(", ")}.`;
  return `Workflow: ${video.workflow}. Changes are saved to settings.toml with their masks.`;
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
