import type { RenderProps } from "@anywidget/types";
import { follow, h } from "./dom";

interface Overrides {
  changes: [name: string, text: string][];
  python: string;
}

/** The note floats over the form's lower edge, where the field that brought it up may be. */
function uncoverField(note: HTMLElement) {
  const side = note.closest(".kb-side");
  const field = side?.querySelector(":is(input, select):focus");
  if (side && field) side.scrollTop += Math.max(0, field.getBoundingClientRect().bottom + 6 - note.getBoundingClientRect().top);
}

function render({ model, el }: RenderProps) {
  follow<Overrides>(model, "shown", ({ changes, python }) => {
    if (!changes.length) return el.replaceChildren();
    const change = ([name, text]: [string, string]) => {
      const back = h("button", { title: "Go back to what the cell says", onclick: () => model.send({ type: "follow_code", name }) }, "Follow code");
      return h("div", { className: "kb-head" }, h("span", { title: text }, text), back);
    };
    const call = h("code", { title: python }, python);
    // A page that is served without HTTPS has no clipboard to write to. There, Ctrl+C does it.
    async function copy() {
      getSelection()!.selectAllChildren(call);
      await navigator.clipboard?.writeText(python);
      copier.textContent = navigator.clipboard ? "Copied" : "Press Ctrl+C";
    }
    const copier = h("button", { onclick: copy }, "Copy Python");
    el.replaceChildren(
      h("h5", {}, "The canvas overrides this box's cell"),
      h("div", { className: "kb-changes" }, ...changes.map(change)),
      h("div", { className: "kb-head" }, call, copier),
    );
    uncoverField(el);
  });
}

export default { render };
