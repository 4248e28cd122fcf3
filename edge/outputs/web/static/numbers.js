// A number's field and its slider. Browsers let a scroll change both, and here it only scrolls.

import { element } from "./dom.js";

const NOTCHES = 200;
const SLIDE_PX = 10;
const CLICK_MS = 1000;
const SETTLE_MS = 300;

let keyIsDown = false;
addEventListener("keydown", ({ key }) => (keyIsDown = /^(Arrow|Page)/.test(key)));
for (const name of ["keyup", "blur"]) addEventListener(name, () => (keyIsDown = false));

// A held key, or a run of presses, is one change: one request, and one thing to undo.
function onceSettled(change) {
  let timer;
  const later = (value) => {
    clearTimeout(timer);
    timer = setTimeout(() => (keyIsDown ? later(value) : change(value)), SETTLE_MS);
  };
  return later;
}

export function numberControl(declaration, label, save) {
  const change = onceSettled(save);
  const { field, fill } = numberField(declaration, change);
  if (declaration.minimum === null || declaration.maximum === null) return { field, show: fill };
  const { below, place } = slider(declaration, label, fill, change);
  const show = (value) => {
    fill(value);
    place(value);
  };
  return { field, below, show };
}

function numberField({ minimum, maximum, kind, default: usual }, change) {
  const field = element("input", { type: "number", min: minimum, max: maximum });
  // An arrow moves the second significant digit. Steps count from `min`, so that must be a round one too.
  const fill = (value) => {
    field.value = value;
    if (kind === "integer") return;
    field.step = `1e${Math.floor(Math.log10(Math.abs(value || usual || 1))) - 1}`;
    field.min = minimum === null ? "" : Math.floor(minimum / field.step) * field.step;
  };
  // Text that is no number reads as "" too, and must not be taken for a wish to have the default back.
  field.onchange = () =>
    field.validity.badInput ? field.reportValidity() : change(field.value === "" ? null : field.valueAsNumber);
  const passWheelOn = () => {
    field.readOnly = true;
    setTimeout(() => (field.readOnly = false));
  };
  field.addEventListener("wheel", passWheelOn, { passive: true });
  return { field, fill };
}

// A delay may run from 0 to a day. The scale is bent so that its default lies well along it.
function bentScale({ minimum, maximum, kind, default: usual }) {
  const share = (value) => (value - minimum) / (maximum - minimum);
  const bend = share(usual) > 0 && share(usual) < 0.2 ? Math.log(share(usual)) / Math.log(0.35) : 1;
  const tidy = (value) => (kind === "integer" ? Math.round(value) : Number(Number(value.toFixed(4)).toPrecision(2)));
  return {
    notch: (value) => Math.round(NOTCHES * share(value) ** (1 / bend)),
    value: (notch) => Math.max(minimum, Math.min(tidy(minimum + (maximum - minimum) * (notch / NOTCHES) ** bend), maximum)),
  };
}

// The browser moves a slider to wherever a finger lands. That counts only once the finger slides along it.
function slider(declaration, label, preview, change) {
  const below = element("input", { type: "range", max: NOTCHES, ariaLabel: `${label} slider` });
  const scale = bentScale(declaration);
  const chosen = () => scale.value(below.valueAsNumber);
  let saved, finger;
  const place = (value) => {
    saved = value;
    if (chosen() !== value) below.value = scale.notch(value);
  };
  const putBack = () => {
    place(saved);
    preview(saved);
  };
  below.oninput = () => (finger && !finger.sliding ? putBack() : preview(chosen()));
  below.onchange = () => finger || change(chosen());
  below.onpointerdown = ({ pointerType, clientX: x, clientY: y }) => {
    finger = pointerType === "mouse" ? null : { x, y, sliding: false };
  };
  below.onpointermove = ({ clientX: x, clientY: y }) => {
    if (finger) finger.sliding ||= Math.abs(x - finger.x) > Math.max(SLIDE_PX, 2 * Math.abs(y - finger.y));
  };
  below.onpointerup = () => finger?.sliding && chosen() !== saved && change(chosen());
  // The browser has taken the gesture for a scroll.
  below.onpointercancel = () => {
    if (finger) finger.sliding = false;
    putBack();
  };
  // The click that follows a tap is still the finger's. If we cancelled it, Firefox would never end the drag.
  const lift = () => {
    const lifted = finger;
    setTimeout(() => finger === lifted && (finger = null), CLICK_MS);
  };
  below.addEventListener("touchend", lift);
  below.addEventListener("touchcancel", lift);
  below.onkeydown = () => void (finger = null);
  below.addEventListener("wheel", () => below.blur(), { passive: true });
  return { below, place };
}
