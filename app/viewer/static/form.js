// A control for a field of a JSON schema.

import { element, iconButton, textBox } from "./dom.js";
import { change } from "./store.js";

let count = 0;

/**
 * A slider's range. It covers the useful values, and the number box takes any others.
 * @param {Control} spec
 */
function sliding(spec) {
  const isWhole = spec.type === "integer";
  const usual = Math.abs(Number(spec.default ?? 0));
  const [low, high] = [spec.minimum ?? spec.exclusiveMinimum, spec.maximum ?? spec.exclusiveMaximum];
  const reach = spec.reach ?? ((high ?? Infinity) <= 1 ? 1 : 4 * usual || 30);
  let [min, max] = [Math.max(low ?? -reach, -reach), Math.min(high ?? reach, reach)];
  const fine = 10 ** Math.floor(Math.log10((max - min || 1) / 30));
  const step = isWhole ? Math.max(fine, 1) : fine;
  const steps = (value) => Number((value / step).toPrecision(12));
  const [first, final] = [Math.ceil(steps(min)), Math.floor(steps(max))];
  min = (first + Number(first === steps(spec.exclusiveMinimum))) * step;
  max = (final - Number(final === steps(spec.exclusiveMaximum))) * step;
  return { min: min.toPrecision(12), max: max.toPrecision(12), step: String(step) };
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text; // The server says what is wrong with it.
  }
}

/**
 * The input for a kind of value, and how to read and write it.
 * @param {Control} spec
 * @returns {[HTMLInputElement | HTMLSelectElement, () => unknown, (value: any) => unknown]}
 */
function editor(spec) {
  const options = spec.enum;
  if (options) {
    const input = element("select", {}, ...options.map((each) => new Option(each)));
    return [input, () => options[input.selectedIndex], (value) => (input.value = value)];
  }
  if (spec.type === "boolean") {
    const input = element("input", { type: "checkbox" });
    return [input, () => input.checked, (value) => (input.checked = value)];
  }
  if (spec.type === "number" || spec.type === "integer") {
    const input = element("input", { type: "number", step: spec.type === "number" ? "any" : "1" });
    const read = () => (input.value ? input.valueAsNumber : null);
    return [input, read, (value) => (input.value = value ?? "")];
  }
  const input = element("input", { type: "text", disabled: spec.readOnly });
  if (spec.type === "string") return [input, () => input.value, (value) => (input.value = value ?? "")];
  return [input, () => parsed(input.value), (value) => (input.value = JSON.stringify(value ?? null))];
}

/**
 * What is wrong with the text in a number box, if anything. Only an optional value may be empty.
 * @type {(name: string, spec: Control, input: HTMLInputElement) => string | null}
 */
export function mistake(name, spec, { value, valueAsNumber: number, validity }) {
  const { type, minimum = -Infinity, maximum = Infinity } = spec;
  const kind = type === "integer" ? "a whole number" : "a number";
  if (!value) return validity.badInput || spec.default !== null ? `${name} needs ${kind}, and stays as it was.` : null;
  if (minimum <= number && number <= maximum && (type !== "integer" || Number.isInteger(number))) return null;
  const bounds = `${minimum > -Infinity ? ` from ${minimum}` : ""}${maximum < Infinity ? ` up to ${maximum}` : ""}`;
  return `${name} cannot be ${value}. Give ${kind}${bounds}.`;
}

/**
 * `commit(value)` gets each finished change, and `preview(value)` each move of the slider.
 * Returns the element, and `show(value)` to update it.
 * @param {string} name
 * @param {Control} spec
 * @param {{commit: (value: any) => unknown, preview?: (value: number) => unknown, explains?: boolean}} options
 */
export function control(name, spec, { commit, preview, explains = false }) {
  const [input, read, write] = editor(spec);
  Object.assign(input, { id: `control-${++count}`, name });
  const reset = iconButton("undo", `Reset ${name}`, () => commit(spec.default));
  const label = element("label", { htmlFor: input.id }, name.replace(/.*\./, "").replaceAll("_", " "));
  const root = element("div", { className: "control" }, label, reset, input);
  let shown;
  function take() {
    const error = input.type === "number" && mistake(name, spec, /** @type {HTMLInputElement} */ (input));
    if (!error) return commit(read());
    show(shown);
    return change({ error });
  }
  if (input.type === "number" || input.type === "text") textBox(input, take, () => write(shown));
  else input.onchange = take;

  const slider = input.type === "number" && element("input", { type: "range", ...sliding(spec) });
  if (slider) {
    slider.ariaLabel = `${name} slider`;
    slider.oninput = () => {
      write(slider.valueAsNumber);
      preview?.(slider.valueAsNumber);
    };
    slider.onchange = () => commit(slider.valueAsNumber);
    root.append(slider);
  }
  if (explains) root.append(element("p", {}, spec.description ?? ""));
  else root.title = spec.description ?? "";

  function show(value) {
    shown = value;
    write(value);
    if (slider) slider.value = value;
    const isDefault = JSON.stringify(value ?? null) === JSON.stringify(spec.default ?? null);
    root.classList.toggle("changed", !isDefault && !spec.readOnly);
  }
  return { root, show };
}
