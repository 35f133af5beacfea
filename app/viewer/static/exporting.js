// The export panel. The monitor is its preview.

import { json } from "./api.js";
import { $, $$, buttonGroup } from "./dom.js";
import { control } from "./form.js";
import { accept, send, waiting } from "./outbox.js";
import { change, report, store, video, watch, watchFor } from "./store.js";

const FORMATS = {
  cutout: { mov: "ProRes 4444 with alpha (.mov)", webm: "VP9 with alpha (.webm)" },
  matte: { mov: "ProRes (.mov)", mp4: "H.264 (.mp4)", webm: "VP9 (.webm)" },
  composite: { mp4: "H.264 (.mp4)", mov: "QuickTime (.mov)", webm: "VP9 (.webm)" },
};
const FOR_ALL = { gif: "GIF", zip: "PNG sequence (.zip)" };
const REACH = { brightness: 2, size: 3 };

/** @type {Promise<boolean> | null} Whether the upload under way will have been taken. */
let uploading = null;

function restyle(values) {
  change({ choices: { ...store.choices, ...values }, view: store.kind, error: null });
}

/** A control for the value at a path in the choices, such as `["edge", "grow"]`. */
function field(path, spec, name = path.join(".")) {
  const owner = (choices) => path.slice(0, -1).reduce((part, key) => part[key], choices);
  function commit(value) {
    const choices = structuredClone(store.choices);
    owner(choices)[path.at(-1)] = value;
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

async function upload(file) {
  try {
    accept(await json(`background?${new URLSearchParams({ name: file.name })}`, file));
    restyle({ behind: "upload" });
    return true;
  } catch (error) {
    report(error);
    return false;
  }
}

$("#upload").onchange = async () => {
  const file = $("#upload").files?.[0];
  if (!file) return;
  const mine = Promise.resolve(uploading).then(() => upload(file));
  uploading = mine;
  $("#upload").value = "";
  showChoices();
  await mine;
  if (uploading === mine) uploading = null;
  showChoices();
};

const formats = () => ({ ...FORMATS[store.kind === "cutout" && store.choices.matte ? "matte" : store.kind], ...FOR_ALL });
$("#format").onchange = () => change({ formats: { ...store.formats, [store.kind]: $("#format").value } });

$("#render").onclick = async () => {
  $("#render").disabled = true;
  const isReady = await (uploading ?? true);
  $("#render").disabled = false;
  const order = { kind: store.kind, format: $("#format").value, choices: store.choices };
  if (isReady) send("export", order, { awaitsExport: true });
};
$("#cancel").onclick = () => send("export/cancel");

function showProgress() {
  const sent = waiting("export").length ? { status: "waiting", progress: 0, name: null, error: null } : null;
  const { status, progress = 0, name, error } = sent ?? store.server.export ?? {};
  const isRunning = status === "waiting" || status === "writing";
  $("#render").hidden = isRunning;
  $("#rendering").hidden = !isRunning;
  $("#rendering progress").value = progress;
  $("#rendering span").textContent =
    status === "waiting" ? "Waiting for the masks" : `Exporting ${Math.round(progress * 100)}%`;
  Object.assign($("#download"), { hidden: status !== "done", textContent: `Download ${name}` });
  if (!store.awaitsExport || isRunning) return;
  change({ awaitsExport: false, error: error ?? store.error });
  if (status === "done") $("#download").click();
}

function showChoices() {
  markKind(store.kind);
  markBehind(uploading ? "upload" : store.choices.behind);
  for (const part of $$("[data-for]")) part.hidden = part.dataset.for !== store.kind;
  $("#colour").hidden = store.choices.behind !== "colour";
  $("#choose").hidden = store.choices.behind !== "upload" && !uploading;
  $("#choose").textContent = uploading ? "Uploading…" : (store.server.upload ?? "");
  const kept = store.server.objects?.filter((each) => each.kept).map(({ name, id }) => `${name} ${id}`);
  $("#exported").textContent = kept ? `Takes the kept objects: ${kept.join(", ") || "none"}.` : "";
}

watch(["server", "outbox"], showProgress);
watch(["view"], () => (store.view === "cutout" || store.view === "composite") && change({ kind: store.view }));
watch(["kind", "choices", "server"], showChoices);
watchFor(["kind", "choices"], formats, () => {
  const option = ([value, text]) => new Option(text, value, false, value === store.formats[store.kind]);
  $("#format").replaceChildren(...Object.entries(formats()).map(option));
});
