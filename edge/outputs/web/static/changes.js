// Every change to the settings comes through here, so each is announced and can be undone.

import { attempt, configure, request } from "./api.js";
import { toast } from "./dialogs.js";
import { entry } from "./store.js";
import { KINDS } from "./words.js";

let queue = Promise.resolve();

// `send()` makes the change. Rejects if it fails. Changes take turns, so that each knows what it replaced.
export function save(send, done) {
  const saving = queue.then(async () => {
    const before = await changeable();
    const { warning } = await send();
    const undo = difference(await changeable(), before);
    const action = undo && { label: "Undo", run: () => attempt(configure(undo), "Undone") };
    toast(warning ? `${done}. ${warning}` : done, { bad: Boolean(warning), action });
  });
  queue = saving.catch(() => {});
  return saving;
}

async function changeable() {
  const { settings, declarations } = await request("GET", "settings");
  const tree = Object.fromEntries([...Object.keys(KINDS), "presets"].map((kind) => [kind, settings[kind]]));
  for (const { key: [section, name] } of declarations) (tree[section] ??= {})[name] = settings[section][name];
  return tree;
}

const isTable = (value) => typeof value === "object" && !Array.isArray(value);

// The JSON merge patch that turns one value into the other, or undefined if they are the same.
function difference(from, to) {
  if (JSON.stringify(from) === JSON.stringify(to)) return undefined;
  if (!isTable(from) || !isTable(to)) return to ?? null;
  const names = Object.keys({ ...from, ...to });
  return Object.fromEntries(names.map((name) => [name, difference(entry(from, name), entry(to, name))]));
}
