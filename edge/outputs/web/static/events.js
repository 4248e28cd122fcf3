// The latest events, each with its picture and its reason.

import { clipOf, play } from "./clips.js";
import { $, button, element, percent, redrawEach } from "./dom.js";
import { reasonWords } from "./reasons.js";
import { store, watch } from "./store.js";
import { duration, moment, trackWords } from "./words.js";

const HEADINGS = {
  "occupancy on": ["Occupied", "occupied"],
  "occupancy off": ["Clear", "clear"],
  "motion on": ["Motion", "motion"],
  "motion off": ["No motion", "clear"],
  "visible on": ["In view", "clear"],
  "visible off": ["Out of view", "unknown"],
  "crossing in": ["In", "lines"],
  "crossing out": ["Out", "lines"],
  "animal on": ["Animal", "motion"],
  "animal off": ["Animal gone", "clear"],
  "vehicle on": ["Vehicle", "motion"],
  "vehicle off": ["Vehicle gone", "clear"],
  "tamper on": ["Tampered with", "bad"],
  "tamper off": ["Tampering ended", "clear"],
  "dark on": ["Too dark", "motion"],
  "dark off": ["Light enough", "clear"],
  "tracking ok": ["Direction found", "clear"],
  "tracking lost": ["Direction lost", "bad"],
  "tracking check_zones": ["Check the zones", "motion"],
  "camera ok": ["Camera back", "clear"],
  "camera lost": ["Camera lost", "bad"],
  "head ok": ["Head works", "clear"],
  "head jammed": ["Head jammed", "bad"],
  "head silent": ["Head does not answer", "bad"],
  "rejection ": ["Ignored", "unknown"],
};

function thumbnail({ id, boxes }) {
  const marks = boxes.map(([left, top, right, bottom]) => {
    const style = { left: percent(left), top: percent(top), right: percent(1 - right), bottom: percent(1 - bottom) };
    return element("span", { style });
  });
  const picture = element("div", {}, element("img", { loading: "lazy", alt: "", src: `api/events/${id}.jpg` }), ...marks);
  return element("div", { className: "thumbnail" }, picture);
}

function title({ type, state, count }) {
  if (type === "count") return [`Occupied by ${count}`, "occupied"];
  return HEADINGS[`${type} ${state}`] ?? [`${type} ${state}`, "unknown"];
}

function row(event) {
  if (event.empty) return element("li", { className: "empty" }, event.empty);
  const [heading, tone] = title(event);
  const name = event.line ?? (event.zone !== "all" && event.zone);
  const place = name ? `: ${name}` : "";
  const lasted = event.lasted_s ? ` · ${event.state === "on" ? "seen for" : "after"} ${duration(event.lasted_s)}` : "";
  const words = element(
    "div",
    { className: "words" },
    element("h3", {}, element("span", { className: "dot" }), heading + place),
    element("p", {}, reasonWords(event.reason)),
    event.tracks && element("p", { className: "faint" }, event.tracks.map(trackWords).join(" · ")),
    element("p", { className: "faint" }, event.when + lasted),
  );
  const clip = event.clip && button("Play", () => play(event.clip, event.second));
  return element("li", { className: `entry ${tone}` }, event.pictured && thumbnail(event), words, clip);
}

function whyEmpty(events) {
  if (!$("groups").querySelector(":checked")) return "Choose above which events to show.";
  return events.length ? "There are only events of other kinds. Choose them above." : "Nothing has happened yet.";
}

function draw() {
  if (!store.history) return;
  const { events, pictured } = store.history;
  const rows = events
    .filter(({ group }) => $("groups").querySelector(`[name=${group}]`).checked)
    .sort((one, other) => other.time - one.time)
    .map(({ time, ...event }) => ({
      ...event,
      second: Math.floor(time),
      when: moment(time),
      pictured: pictured.includes(event.id),
      clip: clipOf(event.clip, time),
    }));
  redrawEach($("event-list"), rows.length ? rows : [{ empty: whyEmpty(events) }], row);
}

$("groups").onchange = draw;
watch(["history", "recording"], draw);
