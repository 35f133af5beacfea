// Build elements. Strings always become text, never markup.

export const $ = /** @type {Select} */ ((selector) => document.querySelector(selector));
/** @type {(selector: string) => HTMLElement[]} */
export const $$ = (selector) => [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector))];

/** @type {(value: number, low: number, high: number) => number} */
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

const style = getComputedStyle(document.documentElement);
export const colour = (name) => style.getPropertyValue(`--${name}`);

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[NoInfer<Tag>]>} properties
 * @param {(Node | string)[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function iconButton(icon, label, onclick) {
  const [svg, use] = ["svg", "use"].map((tag) =>
    document.createElementNS("http://www.w3.org/2000/svg", tag),
  );
  use.setAttribute("href", `icons.svg#${icon}`);
  svg.append(use);
  const properties = { className: "icon", title: label, ariaLabel: label, onclick };
  return element("button", properties, svg);
}

/** A click's handler that ignores the second click of a double one, wherever that lands. */
export const once = (act) => (event) => event.detail < 2 && act();

/** Enter leaves a box and commits what was typed. Escape leaves it and has its value restored. */
export function textBox(input, commit, restore) {
  input.onchange = commit;
  input.onkeydown = ({ key, isComposing }) => {
    if (isComposing) return;
    if (key === "Escape") restore();
    if (key === "Escape" || key === "Enter") input.blur();
  };
}

/** Stroke the current path, with a dark rim that shows it on any picture. */
export function rimmed(context, strokeStyle, lineWidth, rim) {
  Object.assign(context, { strokeStyle: "#000a", lineWidth: lineWidth + rim }).stroke();
  Object.assign(context, { strokeStyle, lineWidth }).stroke();
}

/** Buttons with `data-<key>`, of which one is pressed. Returns a function that marks it. */
export function buttonGroup(key, choose) {
  const buttons = $$(`button[data-${key}]`);
  for (const button of buttons) button.onclick = () => choose(button.dataset[key]);
  return (chosen) => {
    for (const button of buttons) button.ariaPressed = String(button.dataset[key] === chosen);
  };
}

/**
 * Returns a function that has the canvas painted before the next screen refresh.
 * @param {HTMLCanvasElement} canvas
 * @param {(context: CanvasRenderingContext2D) => void} paint It draws in CSS pixels.
 */
export function painter(canvas, paint) {
  let isDue = false;
  function repaint() {
    isDue = false;
    const { clientWidth, clientHeight } = canvas;
    const size = [clientWidth, clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== size[0] || canvas.height !== size[1]) [canvas.width, canvas.height] = size;
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.reset();
    context.scale(devicePixelRatio, devicePixelRatio);
    paint(context);
  }
  new ResizeObserver(repaint).observe(canvas);
  return () => {
    if (!isDue) requestAnimationFrame(repaint);
    isDue = true;
  };
}
