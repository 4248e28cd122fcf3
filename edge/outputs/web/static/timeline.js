// When each zone was occupied. Hatching is time about which nothing is known.

import { $, element, percent } from "./dom.js";
import { entry, store, watch, zoneNames } from "./store.js";
import { duration, moment, zoneName } from "./words.js";

const STEPS = 240;
const choices = [...$("spans").querySelectorAll("input")];
let timer;

// The shortest span that holds the history, up to a day.
function firstChoice(now, timeline) {
  const age = now - (timeline.all?.[0]?.[0] ?? now);
  return choices.find(({ value }) => value >= Math.min(age, 86400));
}

function lane(changes, start, now) {
  const spans = changes.flatMap(([from, word], index) => {
    const to = Math.min(changes[index + 1]?.[0] ?? now, now);
    if (word === "unknown" || to <= Math.max(from, start)) return [];
    const [left, right] = [(Math.max(from, start) - start) / (now - start), (now - to) / (now - start)];
    const title = `${word === "on" ? "Occupied" : "Clear"} from ${moment(from)}, for ${duration(to - from)}`;
    return element("span", { className: word, title, style: { left: percent(left), right: percent(right) } });
  });
  return element("div", { className: "lane" }, ...spans);
}

function axis(start, span) {
  const form = span > 86400 ? { weekday: "short", day: "numeric" } : { timeStyle: span < 3600 ? "medium" : "short" };
  const label = (share) => new Date(1000 * (start + share * span)).toLocaleString([], form);
  const labels = [label(0), label(0.5), "now"].map((text) => element("span", {}, text));
  return element("div", { className: "axis faint" }, ...labels);
}

function draw() {
  clearTimeout(timer);
  if (!store.history || !store.connected) return;
  const { timeline, received } = store.history;
  // By the camera's clock, which may not be the browser's.
  const now = store.history.now + (performance.now() - received) / 1000;
  const choice = choices.find(({ checked }) => checked) ?? firstChoice(now, timeline);
  choice.checked = true;
  const span = Number(choice.value);
  const rows = zoneNames().flatMap((name) => [
    element("span", { className: "name" }, zoneName(name)),
    lane(entry(timeline, name) ?? [], now - span, now),
  ]);
  $("lanes").replaceChildren(...rows, axis(now - span, span));
  timer = setTimeout(draw, (1000 * span) / STEPS);
}

$("spans").onchange = draw;
watch(["history", "device", "connected"], draw);
