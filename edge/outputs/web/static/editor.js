// Adding, reshaping, renaming and deleting areas and lines. Gestures and buttons both come here.

import { attempt, configure, request } from "./api.js";
import { save } from "./changes.js";
import { ask, confirmThat } from "./dialogs.js";
import { element } from "./dom.js";
import { areaSettings, store, update, watch } from "./store.js";
import { KINDS, isReserved } from "./words.js";

const EXAMPLES = { zones: "sofa", lines: "door", ignore: "television", privacy: "neighbour's window", presets: "door" };
const ON_DELETING = {
  zones: "Its sensors disappear from Home Assistant too.",
  lines: "Its entity disappears from Home Assistant too.",
  ignore: "Whatever moves there will be detected again.",
  privacy: "That part of the scene will show in pictures again.",
};

const HIDES_THE_PAST = "Older clips and thumbnails are hidden for as long as this area stays, since they show that place.";

export const editor = {
  selected: null, // {kind, name}
  draft: null, // {kind, sheet, corners}, and the name if the area exists already

  set(values) {
    Object.assign(this, values);
    update({ editing: Boolean(this.selected || this.draft) });
  },

  get drawing() {
    return Boolean(this.draft) && !this.selected;
  },

  get complete() {
    return this.drawing && this.draft.corners.length >= (this.draft.kind === "lines" ? 2 : 3);
  },

  isSelected({ kind, name }) {
    return this.selected?.kind === kind && this.selected.name === name;
  },

  select(area) {
    this.set({ selected: area ? { kind: area.kind, name: area.name } : null, draft: null });
  },

  cancel() {
    this.select(null);
  },

  begin(kind) {
    this.set({ selected: null, draft: { kind, sheet: store.shown.sheet, corners: [] } });
  },

  reshape(corners, sheet = this.draft.sheet) {
    this.set({ draft: { ...this.draft, ...this.selected, sheet, corners } });
  },

  async finish() {
    const { kind, sheet, corners } = this.draft;
    if (!this.complete) return;
    const name = nameField(kind);
    const fixed = element("input", { type: "checkbox" });
    const choice = element("label", {}, fixed, " Keep it in place on the picture when the camera turns");
    const saved = await ask({
      title: `Name the ${KINDS[kind]}`,
      content: [
        name,
        ["ignore", "privacy"].includes(kind) && !store.shown.onPanorama && choice,
        kind === "privacy" && element("p", { className: "faint" }, HIDES_THE_PAST),
      ],
      verb: "Save",
      submit: () => draw({ kind, name: unused(kind, name), sheet, corners, fixed: fixed.checked }),
    });
    if (saved || !this.drawing) this.cancel();
    else this.begin(kind);
  },

  async commit() {
    const { draft } = this;
    await attempt(draw(draft));
    if (this.draft === draft) this.set({ draft: null });
  },

  async reverse() {
    const { corners } = store.shown.areas.find((area) => this.isSelected(area));
    this.reshape([...corners].reverse(), store.shown.sheet);
    await this.commit();
  },

  async rename() {
    const { kind, name: old } = this.selected;
    const name = nameField(kind, old);
    const submit = async () => {
      if (name.value.trim() === old) return;
      const patch = { [kind]: { [old]: null, [unused(kind, name)]: areaSettings({ kind, name: old }) } };
      await save(() => configure(patch), `Renamed ${old}`);
    };
    await ask({ title: `Rename ${old}`, content: [name], verb: "Rename", submit });
  },

  async remove() {
    const { kind, name } = this.selected;
    const submit = () => save(() => configure({ [kind]: { [name]: null } }), `Deleted ${name}`);
    await confirmThat("Delete", `delete ${name}`, ON_DELETING[kind], submit);
  },
};

function draw(drawing) {
  const note = drawing.kind === "privacy" && store.recording?.clips.length ? ". Older clips are now hidden" : "";
  return save(() => request("POST", "areas", drawing), `Saved ${drawing.name}${note}`);
}

export const nameField = (kind, value = "") =>
  element("input", {
    type: "text",
    value,
    required: true,
    maxLength: 64,
    placeholder: `For example, ${EXAMPLES[kind]}`,
    ariaLabel: "Name",
    autocapitalize: "none",
  });

function unused(kind, field) {
  const name = field.value.trim();
  if (areaSettings({ kind, name })) throw new Error(`The name ${name} is taken.`);
  if (kind === "zones" && isReserved(name)) throw new Error(`The name ${name} stands for all that the camera sees.`);
  return name;
}

watch(["device"], () => editor.selected && !areaSettings(editor.selected) && editor.cancel());
