// What the page knows, and who wants to hear when it changes.

export const store = {
  connected: null, // True, false, or null while a first try is under way.
  live: null, // The latest message from the socket.
  shown: null, // The geometry of the picture on the stage.
  editing: false,
  device: null,
  history: null,
  recording: null,
};

const changes = new EventTarget();

let formerDevice = null;

export function update(values) {
  if (values.device) formerDevice = store.device;
  Object.assign(store, values);
  for (const name of Object.keys(values)) changes.dispatchEvent(new Event(name));
}

export function watch(names, listener) {
  for (const name of names) changes.addEventListener(name, () => listener());
}

// Users choose the keys of these tables, and "constructor" is a fair name for a zone.
export const entry = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : undefined);

export const areaSettings = ({ kind, name }) => entry(store.device?.settings[kind], name);

// The name that an area has now, after the latest change of the settings. None if it was deleted.
export function presentName({ kind, name }) {
  if (areaSettings({ kind, name })) return name;
  const [before, after] = [formerDevice, store.device].map((device) => device?.settings[kind] ?? {});
  const same = (other) => JSON.stringify(after[other]) === JSON.stringify(entry(before, name));
  return Object.keys(after).find((other) => !entry(before, other) && same(other));
}

export const zoneNames = () => ["all", ...Object.keys(store.device?.settings.zones ?? {})];

export const liveZone = (name) => (store.connected ? entry(store.live?.state.zones, name) : undefined);
