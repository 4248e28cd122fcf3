// How states, times and names are put to the user.

export const KINDS = { zones: "zone", lines: "line", ignore: "ignored area", privacy: "privacy area" };

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

// What the page itself calls the zone `all`. It refuses these names, but a file or MQTT may give one to a zone.
export const isReserved = (name) => /^(all|whole\s+view|every\s+zone)$/i.test(name);

export const zoneName = (name) => (name === "all" ? "Whole view" : isReserved(name) ? `“${name}” (a zone)` : name);

const SETTINGS = { "detector.enabled": "Detection", "head.mode": "Head", "pictures.paused": "Pause pictures" };

// From a dotted key.
export function settingName(key) {
  if (/^zones\..*\.enabled$/.test(key)) return "Detection";
  return SETTINGS[key] ?? capital(key.split(".").at(-1).replace(/_s$/, "").replaceAll("_", " "));
}

// A word for a zone's state, and the class that colours it.
export function zoneState(zone) {
  if (!zone?.available) return { word: "Unknown", tone: "unknown" };
  const tone = zone.occupancy ? "occupied" : zone.motion ? "motion" : "clear";
  return { word: zone.count > 1 ? `Occupied by ${zone.count}` : capital(tone), tone };
}

// What a model sees in a zone besides people.
export const othersIn = (zone) => ["animal", "vehicle"].filter((label) => zone?.available && zone[label]);

export const trackWords = ({ id, label, size }) =>
  `#${id}${label === "unknown" ? "" : ` ${label}`}, size ${size.toFixed(4)}`;

export function duration(seconds) {
  if (seconds < 10) return `${Number(seconds.toFixed(1))} s`;
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export function moment(seconds) {
  const date = new Date(1000 * seconds);
  const today = date.toDateString() === new Date().toDateString();
  const day = today ? "" : `${date.toLocaleDateString([], { month: "short", day: "numeric" })}, `;
  return day + date.toLocaleTimeString();
}
