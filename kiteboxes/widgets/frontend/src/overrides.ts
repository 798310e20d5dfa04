import type { RenderProps } from "@anywidget/types";
import { follow, h } from "./dom";

interface Overrides {
  changes: [name: string, text: string][];
  python: string;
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
  });
}

export default { render };
