import type { AnyModel, RenderProps } from "@anywidget/types";
import { h, saveFile } from "./dom";

/** A button that asks the kernel for a file, and the place where a refusal is shown. */
export function downloader(model: AnyModel) {
  let request = "";
  let pieces: BlobPart[] = [];
  const button = h("button", { className: "kb-download", onclick: () => (request ? cancel() : start()) });
  const problem = h("div", { className: "kb-refusal", role: "alert" });
  function reset(next = "", message = "") {
    [request, pieces] = [next, []];
    button.textContent = request ? "Cancel download" : model.get("label");
    problem.textContent = message;
  }
  function start() {
    reset(`${Math.random()}`);
    model.send({ type: "download", request });
  }
  function cancel() {
    reset();
    model.send({ type: "cancel_download" });
  }
  model.on("msg:custom", (message, buffers) => {
    if (message.request !== request) return;
    if (message.type === "piece") pieces.push(buffers[0] as BlobPart);
    if (message.type === "downloaded") saveFile(message.name, new Blob(pieces)), reset();
    if (message.type === "not downloaded") reset("", message.problem);
  });
  reset();
  return { button, problem };
}

function render({ model, el }: RenderProps) {
  const { button, problem } = downloader(model);
  button.classList.add("kb-primary");
  el.append(button, problem);
}

export default { render };
