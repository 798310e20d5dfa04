import type { RenderProps } from "@anywidget/types";
import { count, h, save, showNotices } from "./dom";

// Jupyter drops the connection at 10 MB in one message.
const PIECE = 2 << 20;

function render({ model, el }: RenderProps) {
  const input = h("input", { type: "text", placeholder: "A path, glob or URL", onchange: () => save(model, "value", input.value) });
  const listing = h("div", { className: "kb-listing" });
  const picker = h("input", { type: "file", hidden: true, onchange: () => upload(0) });
  const uploader = h("button", { onclick: () => picker.click() }, "Upload…");
  const browse = () => (listing.firstChild ? listing.replaceChildren() : model.send({ type: "browse" }));

  async function upload(start: number) {
    const file = picker.files![0];
    const last = start + PIECE >= file.size;
    uploader.textContent = last ? "Upload…" : `${Math.round((100 * start) / file.size)}%`;
    model.send({ type: "upload", name: file.name, start, last }, undefined, [await file.slice(start, start + PIECE).arrayBuffer()]);
  }

  const entry = ([name, path, isFolder]: [string, string, boolean]) => {
    const open = () => model.send({ type: "browse", folder: path });
    const choose = () => (listing.replaceChildren(), save(model, "value", path));
    return h("button", { className: isFolder ? "kb-folder" : "", onclick: isFolder ? open : choose }, isFolder ? `${name}/` : name);
  };
  model.on("msg:custom", (message) => {
    if (message.type === "uploaded") void upload(message.size);
    if (message.type !== "listing") return;
    const more = message.more ? h("small", {}, `and ${count(message.more)} more`) : "";
    listing.replaceChildren(h("small", {}, message.folder), ...message.entries.map(entry), more);
  });
  const show = () => (input.value = model.get("value"));
  model.on("change:value", show);
  show();
  el.classList.add("kb-file");
  el.append(input, h("div", {}, h("button", { onclick: browse }, "Browse…"), uploader), picker, listing);
  showNotices(model, el);
}

export default { render };
