// How states, times and names are put to the user.

export const KINDS = { zones: "zone", ignore: "ignored area", privacy: "privacy area" };

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const zoneName = (name) => (name === "all" ? "Whole view" : name);

// A word for a zone's state, and the class that colours it.
export function zoneState(zone) {
  if (!zone?.available) return { word: "Unknown", tone: "unknown" };
  if (zone.occupancy) return { word: "Occupied", tone: "occupied" };
  return zone.motion ? { word: "Motion", tone: "motion" } : { word: "Clear", tone: "clear" };
}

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
