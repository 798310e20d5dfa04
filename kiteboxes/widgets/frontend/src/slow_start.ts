import type { InitializeProps } from "@anywidget/types";

/**
 * anywidget gives a module two seconds to load. If the page was busy for longer, as it is while it
 * draws a large view, it drops every later message to that widget, which then stays blank.
 * This hands those messages to ipywidgets' own handler, and asks again for the state that was lost.
 */
export function surviveSlowStart({ model }: InitializeProps) {
  async function recover() {
    const inner: any = await model.widget_manager.get_model(model.get("own_id"));
    try {
      await inner._handle_comm_msg({ content: { data: {} } });
    } catch {
      const ipywidgetsModel = Object.getPrototypeOf(Object.getPrototypeOf(inner));
      inner.comm?.on_msg(ipywidgetsModel._handle_comm_msg.bind(inner));
      inner.comm?.send({ method: "request_state" });
    }
  }
  // It fails for a widget that was closed meanwhile.
  recover().catch(() => {});
}
