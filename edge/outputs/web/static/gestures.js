// Mouse and touch on the picture. A press becomes a tap or a drag, and either one a call to the editor.

import { $ } from "./dom.js";
import { editor } from "./editor.js";
import { lookAt } from "./head.js";
import { clamp, contains, distance, middles, moved, rectangle, size } from "./polygon.js";
import { store, watch } from "./store.js";

const DRAG_PX = 6;
const DOUBLE_TAP_MS = 450;
const stage = $("stage");
let press = null;
let lastTap = null;
let reach = 12;

function position({ clientX, clientY }) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return [clamp((clientX - left) / width), clamp((clientY - top) / height)];
}

const pixels = ([ax, ay], [bx, by]) => Math.hypot((ax - bx) * stage.clientWidth, (ay - by) * stage.clientHeight);

function nearest(points, point, within = reach) {
  const distances = points.map((other) => pixels(other, point));
  const least = Math.min(...distances);
  return least <= within ? distances.indexOf(least) : -1;
}

const inPixels = ([x, y]) => [x * stage.clientWidth, y * stage.clientHeight];

const covers = ({ kind, outline }, point) =>
  kind === "lines" ? distance(outline.map(inPixels), inPixels(point)) <= reach : contains(outline, point);

const withCorner = (corners, index) => (point) => corners.map((corner, at) => (at === index ? point : corner));

// On a small shape the handles give way, or a finger could never take hold of the whole.
function handleReach({ kind, corners, outline }, point) {
  if (kind === "lines") return nearest([middles(corners)[0], ...corners], point, Infinity) ? reach : 0;
  if (!contains(outline, point)) return reach;
  const extent = (axis) => {
    const values = corners.map((corner) => inPixels(corner)[axis]);
    return Math.max(...values) - Math.min(...values);
  };
  return Math.min(reach, extent(0) / 4, extent(1) / 4);
}

// What a press here takes hold of. `follow(point)` gives the corners for each place it is dragged to.
function grip(point) {
  if (editor.drawing) {
    const { corners } = editor.draft;
    const corner = nearest(corners, point);
    if (corner >= 0) return { corners, corner, follow: withCorner(corners, corner) };
    if (editor.draft.kind === "lines") return { follow: (to) => [corners[0] ?? point, to], whole: true };
    return corners.length ? { follow: (to) => [...corners, to] } : { follow: (to) => rectangle(point, to), whole: true };
  }
  for (const area of store.shown?.areas.filter((one) => editor.isSelected(one)) ?? []) {
    const { corners } = area;
    const within = handleReach(area, point);
    const corner = nearest(corners, point, within);
    if (corner >= 0) return { corners, corner, follow: withCorner(corners, corner) };
    const side = nearest(middles(corners), point, 0.7 * within) + 1;
    if (side && area.kind !== "lines") return { follow: (to) => [...corners.slice(0, side), to, ...corners.slice(side)] };
    if (covers(area, point)) return { follow: (to) => moved(corners, point, to) };
  }
  return null;
}

function tapWhileDrawing({ from, held }, again) {
  const { kind, corners } = editor.draft;
  if (held.corner !== undefined) {
    if (held.corner === 0 || again) editor.finish();
  } else if (kind === "lines" && corners.length) {
    editor.reshape([corners[0], from]);
    editor.finish();
  } else editor.reshape([...corners, from]);
}

function tap({ from, held, sheet }, again) {
  if (held?.corner === undefined) {
    const under = store.shown?.areas.filter((area) => covers(area, from)) ?? [];
    const [area] = under.sort((one, other) => size(one.outline) - size(other.outline));
    // A tap that would change no selection turns the head.
    if (area ? editor.isSelected(area) : !editor.selected) lookAt(sheet, from);
    editor.select(area);
  } else if (again && held.corners.length > 3) {
    editor.reshape(held.corners.filter((_, index) => index !== held.corner), sheet);
    editor.commit();
  }
}

stage.onpointerdown = (event) => {
  if (event.button !== 0 || !event.isPrimary) return;
  reach = event.pointerType === "mouse" ? 12 : 24;
  const from = position(event);
  press = { from, held: grip(from), sheet: editor.draft?.sheet ?? store.shown?.sheet, dragged: false };
  stage.setPointerCapture(event.pointerId);
};

stage.onpointermove = (event) => {
  if (!event.isPrimary) return;
  const point = position(event);
  if (!press) {
    stage.style.cursor = editor.drawing ? "crosshair" : grip(point) ? "move" : "";
    return;
  }
  press.dragged ||= pixels(press.from, point) > DRAG_PX;
  if (press.dragged && press.held) editor.reshape(press.held.follow(point), press.sheet);
};

stage.onpointerup = (event) => {
  if (!press || !event.isPrimary) return;
  const ended = press;
  press = null;
  if (!ended.dragged) {
    const again = lastTap && event.timeStamp - lastTap.at < DOUBLE_TAP_MS && pixels(lastTap.from, ended.from) < reach;
    lastTap = again ? null : { at: event.timeStamp, from: ended.from };
    (editor.drawing ? tapWhileDrawing : tap)(ended, again);
  } else if (ended.held?.whole) editor.finish();
  else if (ended.held && !editor.drawing) editor.commit();
};

stage.onpointercancel = () => {
  press = null;
  if (editor.selected) editor.select(editor.selected);
};

// A tap can open a dialog, and the click that follows a touch would land on that dialog's buttons.
stage.addEventListener("touchend", (event) => store.editing && event.cancelable && event.preventDefault());

document.addEventListener("keydown", (event) => {
  if (event.target.closest("dialog, select, [type=number]")) return;
  if (event.key === "Escape") editor.cancel();
  else if (event.key === "Delete" && editor.selected) editor.remove();
  else if (event.key === "Backspace" && editor.drawing) editor.reshape(editor.draft.corners.slice(0, -1));
  else if (event.key === "Enter" && editor.drawing && !event.target.closest("button")) {
    event.preventDefault();
    editor.finish();
  }
});

watch(["editing"], () => {
  stage.classList.toggle("editing", store.editing);
  if (!store.editing) press = null;
});
