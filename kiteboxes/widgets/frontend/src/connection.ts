import type { AnyModel } from "@anywidget/types";

/** `lost` may come back. What was `gone` took the widget with it. */
export type Connection = "live" | "lost" | "gone";

const ENDS = ["restarting", "autorestarting", "terminating", "dead"];

/** JupyterLab, Notebook and Voilà have one. Other front ends may not. */
export const kernelOf = (model: AnyModel): any => (model.widget_manager as any).kernel;

/** Calls `changed` whenever the widget loses its kernel or gets it back. */
export function followConnection(model: AnyModel, changed: (now: Connection) => void, signal: AbortSignal) {
  const kernel = kernelOf(model);
  if (!kernel) return;
  let gone = false;
  const report = () => {
    gone ||= kernel.isDisposed || ENDS.includes(kernel.status);
    if (!signal.aborted) changed(gone ? "gone" : kernel.connectionStatus === "connected" ? "live" : "lost");
  };
  // A restart from another tab, or while the connection was lost, is not announced.
  const askKernel = async () => {
    if (gone || kernel.connectionStatus !== "connected") return;
    const reply = await kernel.requestCommInfo({ target_name: "jupyter.widget" }).catch(() => undefined);
    gone ||= !!reply?.content.comms && !(model.get("layout").model_id in reply.content.comms);
    report();
  };
  const slots = [[kernel.statusChanged, report], [kernel.disposed, report], [kernel.connectionStatusChanged, () => (report(), askKernel())]];
  for (const [source, slot] of slots) source.connect(slot);
  signal.addEventListener("abort", () => slots.forEach(([source, slot]) => source.disconnect(slot)));
  window.addEventListener("focus", askKernel, { signal });
  report();
}
