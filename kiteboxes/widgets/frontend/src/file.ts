import type { AnyModel, RenderProps } from "@anywidget/types";
import { count, h, showNotices } from "./dom";
import { typing } from "./typing";

// Jupyter drops the connection at 10 MB in one message.
const PIECE = 2 << 20;

/** A button that sends a file piece by piece, and the place where a refusal is shown. */
function uploader(model: AnyModel) {
  let file: File | undefined;
  const picker = h("input", { type: "file", hidden: true, onchange: () => begin(picker.files![0]) });
  const button = h("button", { onclick: () => picker.click() }, "Upload…");
  const problem = h("div", { className: "kb-refusal", role: "alert" });
  function begin(chosen?: File) {
    if (file || !chosen) return;
    file = chosen;
    picker.value = ""; // The same file can be chosen again.
    problem.textContent = "";
    button.disabled = true;
    void send(chosen, 0);
  }
  async function send(sent: File, start: number) {
    button.textContent = `${Math.round((100 * start) / (sent.size || 1))}%`;
    try {
      const piece = await sent.slice(start, start + PIECE).arrayBuffer();
      model.send({ type: "upload", name: sent.name, start, size: sent.size }, undefined, [piece]);
    } catch {
      end(`${sent.name} cannot be read.`);
    }
  }
  function end(message = "") {
    file = undefined;
    button.disabled = false;
    button.textContent = "Upload…";
    problem.textContent = message;
  }
  model.on("msg:custom", (message) => {
    if (!file) return;
    if (message.type === "not uploaded") end(message.problem);
    if (message.type === "uploaded") message.size < file.size ? void send(file, message.size) : end();
  });
  return { button, picker, problem, begin };
}

function drawUploadOnly(model: AnyModel, el: HTMLElement) {
  const { button, picker, problem, begin } = uploader(model);
  const name = h("span", { className: "kb-file-name" });
  const zone = h("div", { className: "kb-drop" }, name, h("small", {}, `up to ${count(model.get("limit") / 1e6)} MB`), button);
  zone.ondragover = (event) => event.preventDefault();
  zone.ondrop = (event) => (event.preventDefault(), begin(event.dataTransfer?.files[0]));
  const show = () => (name.textContent = model.get("text") || "Drop a file here");
  model.on("change:text", show);
  show();
  el.append(zone, picker, problem);
}

function drawPicker(model: AnyModel, el: HTMLElement, signal: AbortSignal) {
  const { button, picker, problem } = uploader(model);
  const input = h("input", { type: "text", placeholder: "A path, glob or URL" });
  const typist = typing(input, () => model.send({ type: "choose", path: input.value }), signal);
  input.oninput = typist.typed;
  input.onkeydown = (event) => void (event.key === "Enter" && typist.commit());
  const listing = h("div", { className: "kb-listing" });
  const browse = () => (listing.firstChild ? listing.replaceChildren() : model.send({ type: "browse" }));
  const choose = (path: string) => (listing.replaceChildren(), model.send({ type: "choose", path }));
  const entry = ([name, path, isFolder]: [string, string, boolean]) =>
    isFolder
      ? h("button", { className: "kb-folder", onclick: () => model.send({ type: "browse", folder: path }) }, `${name}/`)
      : h("button", { onclick: () => choose(path) }, name);
  model.on("msg:custom", (message) => {
    if (message.type !== "listing") return;
    const whole = h("button", { className: "kb-whole", onclick: () => choose(message.folder) }, "Choose this folder");
    const more = message.more ? h("small", {}, `and ${count(message.more)} more`) : "";
    listing.replaceChildren(h("small", {}, message.folder), whole, ...message.entries.map(entry), more);
  });
  const show = () => void (input.classList.contains("kb-unsent") || (input.value = model.get("text")));
  model.on("change:text", show);
  show();
  el.append(input, h("div", {}, h("button", { onclick: browse }, "Browse…"), button), picker, problem, listing);
}

function render({ model, el }: RenderProps) {
  const removal = new AbortController();
  el.classList.add("kb-file");
  if (model.get("limit")) drawUploadOnly(model, el);
  else drawPicker(model, el, removal.signal);
  showNotices(model, el);
  return () => removal.abort();
}

export default { render };
