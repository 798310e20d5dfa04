import type { RenderProps } from "@anywidget/types";
import { h } from "./dom";

function render({ model, el }: RenderProps) {
  const input = h("input", { type: "text", value: model.get("name"), ariaLabel: "New name" });
  const rename = () => model.send({ type: "rename", name: input.value });
  const cancel = () => model.send({ type: "cancel" });
  input.onkeydown = ({ key }) => {
    if (key === "Enter") rename();
    if (key === "Escape") cancel();
  };
  el.classList.add("kb-rename");
  el.append(input, h("button", { className: "kb-primary", onclick: rename }, "Rename"), h("button", { onclick: cancel }, "Cancel"));
  requestAnimationFrame(() => document.activeElement === input || (input.focus(), input.select()));
}

export default { render };
