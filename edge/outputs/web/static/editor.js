// Adding, reshaping, renaming and deleting areas. Gestures and buttons both come here.

import { attempt, configure, request } from "./api.js";
import { save } from "./changes.js";
import { ask, confirmThat } from "./dialogs.js";
import { element } from "./dom.js";
import { areaSettings, store, update, watch } from "./store.js";
import { KINDS } from "./words.js";

const EXAMPLES = { zones: "sofa", ignore: "television", privacy: "neighbour's window" };
const ON_DELETING = {
  zones: "Its sensors disappear from Home Assistant too.",
  ignore: "Whatever moves there will be detected again.",
  privacy: "That part of the scene will show in pictures again.",
};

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
    if (corners.length < 3) return;
    const name = nameField(kind);
    const fixed = element("input", { type: "checkbox" });
    const choice = element("label", {}, fixed, " Keep it in place on the picture when the camera turns");
    const saved = await ask({
      title: `Name the ${KINDS[kind]}`,
      content: [name, kind !== "zones" && !store.shown.onPanorama && choice],
      verb: "Save",
      submit: () => draw({ kind, name: unused(kind, name), sheet, corners, fixed: fixed.checked }),
    });
    if (saved) this.cancel();
  },

  async commit() {
    const { draft } = this;
    await attempt(draw(draft));
    if (this.draft === draft) this.set({ draft: null });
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

const draw = (drawing) => save(() => request("POST", "areas", drawing), `Saved ${drawing.name}`);

const nameField = (kind, value = "") =>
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
  return name;
}

watch(["device"], () => editor.selected && !areaSettings(editor.selected) && editor.cancel());
