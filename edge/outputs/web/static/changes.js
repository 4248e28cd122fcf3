// Every change to the settings comes through here, so each is announced and can be undone.

import { attempt, configure, request } from "./api.js";
import { toast } from "./dialogs.js";
import { entry } from "./store.js";
import { KINDS } from "./words.js";

let queue = Promise.resolve();

// Changes take turns, so that each knows what it replaced.
function inTurn(change) {
  const outcome = queue.then(change);
  queue = outcome.catch(() => {});
  return outcome;
}

// `send()` makes the change. Rejects if it fails.
export const save = (send, done) =>
  inTurn(async () => {
    const before = await changeable();
    const { warning } = await send();
    const after = await changeable();
    const run = () => attempt(inTurn(() => undo(before, after)), "Undone");
    const action = difference(after, before) && { label: "Undo", run };
    toast(warning ? `${done}. ${warning}` : done, { bad: Boolean(warning), action });
  });

// Over a later change to the same thing, from here or elsewhere, it could bring back half of a zone.
async function undo(before, after) {
  const patch = difference(after, before);
  const since = difference(after, await changeable()) ?? {};
  const clashes = ([section, table]) =>
    Object.keys(table ?? {}).some((name) => table[name] !== undefined && entry(since[section], name) !== undefined);
  if (Object.entries(patch).some(clashes)) throw new Error("That has been changed again since, so it cannot be undone.");
  return configure(patch);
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
