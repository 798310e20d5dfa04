import { h } from "../dom";
import type { Legend } from "./scene";

function entry({ title, items, ramp, sizes, widths, low, high }: Legend) {
  const marks = ramp
    ? [h("i", { className: "kb-ramp", style: `background:linear-gradient(90deg,${ramp})` })]
    : [
        ...(sizes ?? []).map((size) => h("i", { className: "kb-ring", style: `width:${size}px;height:${size}px` })),
        ...(widths ?? []).map((width) => h("i", { className: "kb-stroke", style: `height:${width}px` })),
      ];
  const rows = items?.map(([color, label]) => h("div", { title: label }, h("i", { style: `background:${color}` }), h("span", {}, label)));
  return h("section", {}, h("h5", { title }, title), ...(rows ?? [h("div", {}, low, ...marks, high)]));
}

export const legend = (entries: Legend[]) => entries.map(entry);
