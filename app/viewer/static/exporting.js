// The export panel. The monitor is its preview.

import { $, $$, buttonGroup, clamp } from "./dom.js";
import { control } from "./form.js";
import { change, send, store, video, watch, watchFor } from "./store.js";

const FORMATS = {
  cutout: { mov: "ProRes 4444 with alpha (.mov)", webm: "VP9 with alpha (.webm)" },
  matte: { mov: "ProRes (.mov)", mp4: "H.264 (.mp4)", webm: "VP9 (.webm)" },
  composite: { mp4: "H.264 (.mp4)", mov: "QuickTime (.mov)", webm: "VP9 (.webm)" },
};
const FOR_ALL = { gif: "GIF", zip: "PNG sequence (.zip)" };
const REACH = { brightness: 2, size: 3 };

/** Whether this page asked for the export under way, and so should download it. */
let isAwaited = false;

function restyle(values) {
  change({ choices: { ...store.choices, ...values }, view: store.kind, error: null });
}

/** A control for the value at a path in the choices, such as `["edge", "grow"]`. */
function field(path, spec, name = path.join(".")) {
  const owner = (choices) => path.slice(0, -1).reduce((part, key) => part[key], choices);
  function commit(typed) {
    const choices = structuredClone(store.choices);
    const value = spec.type === "integer" ? Math.round(typed) : typed;
    owner(choices)[path.at(-1)] = spec.type === "boolean" ? value : clamp(value, spec.minimum, spec.maximum);
    restyle(choices);
  }
  const { root, show } = control(name, { reach: REACH[path.at(-1)], ...spec }, { commit, preview: commit });
  watch(["choices"], () => show(owner(store.choices)[path.at(-1)]));
  return root;
}

function fields(group, controls) {
  return Object.entries(controls).flatMap(([key, spec]) => {
    if (key !== "position") return field([group, key], spec);
    return video.size.map((side, axis) => {
      const offset = { type: "integer", default: 0, minimum: -side, maximum: side, reach: side };
      return field([group, key, axis], offset, `${group}.${["right", "down"][axis]}`);
    });
  });
}

$("#edge").append(...fields("edge", video.controls.edge));
$("#alpha").append(...["invert", "matte"].map((key) => field([key], video.controls.cutout[key])));
for (const layer of ["subject", "background"]) $(`#${layer}`).append(...fields(layer, video.controls.layer));

const markKind = buttonGroup("kind", (kind) => change({ kind, view: kind }));
const markBehind = buttonGroup("behind", (behind) => {
  if (behind === "upload" && !store.server.upload) $("#upload").click();
  else restyle({ behind });
});

$("#colour").value = store.choices.colour;
$("#colour").oninput = () => restyle({ colour: $("#colour").value });
$("#choose").onclick = () => $("#upload").click();
$("#upload").onchange = async () => {
  const file = $("#upload").files?.[0];
  if (!file) return;
  const isTaken = await send(`background?${new URLSearchParams({ name: file.name })}`, file);
  $("#upload").value = "";
  if (isTaken) restyle({ behind: "upload" });
};

$("#render").onclick = async () => {
  change({ error: null });
  isAwaited = await send("export", { kind: store.kind, format: $("#format").value, choices: store.choices });
  showProgress();
};
$("#cancel").onclick = () => send("export/cancel");

function showProgress() {
  const { status, progress = 0, name, error } = store.server.export ?? {};
  const isRunning = status === "waiting" || status === "writing";
  $("#render").hidden = isRunning;
  $("#rendering").hidden = !isRunning;
  $("#rendering progress").value = progress;
  $("#rendering span").textContent =
    status === "waiting" ? "Waiting for the masks" : `Exporting ${Math.round(progress * 100)}%`;
  Object.assign($("#download"), { hidden: status !== "done", textContent: `Download ${name}` });
  if (!isAwaited || isRunning) return;
  isAwaited = false;
  if (status === "done") $("#download").click();
  if (error) change({ error });
}

watch(["server"], showProgress);
watch(["view"], () => (store.view === "cutout" || store.view === "composite") && change({ kind: store.view }));
watch(["kind", "choices", "server"], () => {
  markKind(store.kind);
  markBehind(store.choices.behind);
  for (const part of $$("[data-for]")) part.hidden = part.dataset.for !== store.kind;
  $("#colour").hidden = store.choices.behind !== "colour";
  $("#choose").hidden = store.choices.behind !== "upload";
  $("#choose").textContent = store.server.upload ?? "";
});

const formats = () => FORMATS[store.kind === "cutout" && store.choices.matte ? "matte" : store.kind];
watchFor(["kind", "choices"], formats, () => {
  const options = Object.entries({ ...formats(), ...FOR_ALL });
  $("#format").replaceChildren(...options.map(([value, text]) => new Option(text, value)));
});
