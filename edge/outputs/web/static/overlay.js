// Zones, tracks and the drawing in hand, over the picture. The browser draws them, so they cost the board nothing.

import { $, element, shape } from "./dom.js";
import { editor } from "./editor.js";
import { middles } from "./polygon.js";
import { layer } from "./stage.js";
import { liveZone, store, watch } from "./store.js";
import { duration, trackWords, zoneState } from "./words.js";

const STILL_AFTER_S = 2;
const TAG_HEIGHT = 21;
const LETTER_PX = 7;
const ARROW_PX = 26;
let width = 0;
let height = 0;

function draw() {
  const { shown } = store;
  if (!shown) return;
  const marks = { shapes: [], tags: [] };
  for (const area of shown.areas) {
    const selected = editor.isSelected(area);
    if (selected ? !editor.draft : layer("zones")) drawArea(marks, area, selected);
  }
  if (editor.draft) drawDraft(marks, editor.draft);
  if (layer("tracks")) for (const track of shown.tracks ?? []) drawTrack(marks, track);
  for (const edge of shown.frames ?? []) {
    marks.shapes.push(polygon(edge, "present"));
    marks.tags.push(tag("Now in view", edge, ""));
  }
  $("shapes").replaceChildren(...marks.shapes);
  $("tags").replaceChildren(...marks.tags.filter(Boolean));
}

const tone = ({ kind, name }) => (kind === "zones" ? zoneState(liveZone(name)).tone : kind);

function drawArea(marks, area, selected) {
  marks.shapes.push(...figure(area.kind, area.outline, `${tone(area)} ${selected ? "selected" : ""}`));
  const sides = area.kind === "lines" ? [] : middles(area.corners);
  if (selected) marks.shapes.push(...handles(sides, 4, "middle"), ...handles(area.corners, 7));
  else marks.tags.push(tag(area.name, area.outline, tone(area)));
}

function drawDraft(marks, draft) {
  const className = draft.kind === "zones" ? "clear" : draft.kind;
  marks.shapes.push(...figure(draft.kind, draft.corners, `${className} selected`), ...handles(draft.corners, 7));
}

function figure(kind, outline, className) {
  if (kind !== "lines") return [polygon(outline, className)];
  // A line's outline goes to its end and back.
  const path = outline.slice(0, outline.length / 2 + 1);
  const inView = path.filter((point) => point.every((value) => value >= 0 && value <= 1));
  return [polygon(path, className, "polyline"), ...arrow(inView)];
}

// From the middle of a path, the way `in`: to the right of one that runs down the picture.
function arrow(path) {
  if (path.length < 2) return [];
  const [[ax, ay], [bx, by]] = path.slice(Math.floor(path.length / 2) - 1);
  const angle = Math.atan2((by - ay) * height, (bx - ax) * width);
  const at = (ahead, aside = 0) => [
    (ax + bx) / 2 + (ahead * Math.sin(angle) + aside * Math.cos(angle)) / width,
    (ay + by) / 2 + (aside * Math.sin(angle) - ahead * Math.cos(angle)) / height,
  ];
  const [x, y] = at(ARROW_PX + 12);
  const word = shape("text", { class: "lines", x: x * width, y: y * height });
  word.append("in");
  const tip = at(ARROW_PX);
  return [polygon([at(0), tip, at(ARROW_PX - 8, 6), tip, at(ARROW_PX - 8, -6)], "lines", "polyline"), word];
}

function drawTrack(marks, track) {
  const { box: [left, top, right, bottom], confirmed, still_s, label } = track;
  const corners = [[left, top], [right, top], [right, bottom], [left, bottom]];
  marks.shapes.push(polygon(corners, `track ${confirmed ? "occupied" : "unknown"}`));
  const text = still_s < STILL_AFTER_S ? "moving" : `still for ${duration(Math.round(still_s))}`;
  if (confirmed || label !== "unknown") marks.tags.push(tag(`${trackWords(track)}, ${text}`, corners, "", -TAG_HEIGHT - 2));
}

const polygon = (points, className, form = "polygon") =>
  shape(form, { class: className, points: points.map(([x, y]) => `${x * width},${y * height}`).join(" ") });

const handles = (points, r, className = "") =>
  points.map(([x, y]) => shape("circle", { class: className, cx: x * width, cy: y * height, r }));

// At the corner nearest to the top left, and within the picture.
function tag(text, points, className, shift = 4) {
  const beyond = (axis) => points.every((point) => point[axis] <= 0) || points.every((point) => point[axis] >= 1);
  if (beyond(0) || beyond(1)) return null;
  const [x, y] = points.reduce((best, point) => (point[0] + point[1] < best[0] + best[1] ? point : best));
  const top = `${Math.max(2, Math.min(y * height + shift, height - TAG_HEIGHT))}px`;
  const left = Math.max(2, x * width + (shift > 0 ? shift : -1));
  const side = left < width - Math.max(90, Math.min(LETTER_PX * text.length, 0.6 * width)) ? { left: `${left}px`, maxWidth: `${width - left - 2}px` } : { right: "2px" };
  return element("span", { className: `tag ${className}`, style: { top, ...side } }, text);
}

new ResizeObserver(([{ contentRect }]) => {
  ({ width, height } = contentRect);
  draw();
}).observe($("stage"));

watch(["shown", "editing"], draw);
