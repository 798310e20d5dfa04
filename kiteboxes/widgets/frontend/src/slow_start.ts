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

const NOT_FOUND = "Error displaying widget: model not found";
const LOOKS = 120;

/**
 * After a reload, JupyterLab looks for an output's widget for two seconds. If the widget arrives
 * just as that time ends, the output shows an error for good. This draws such an output again.
 */
export async function surviveSlowReload({ model }: InitializeProps) {
  const manager: any = model.widget_manager;
  const theme = await manager.get_model(model.get("own_id"));
  for (let look = 0; look < LOOKS && theme.comm_live && !Object.keys(theme.views).length; look++) {
    await new Promise((resume) => setTimeout(resume, 500));
    if (![...document.querySelectorAll(".jp-OutputArea-output.jupyter-widgets")].some((output) => output.textContent === NOT_FOUND)) continue;
    for (const { outputs } of manager.context?.model.cells ?? []) {
      for (let i = 0; i < (outputs?.length ?? 0); i++) {
        const output = outputs.get(i);
        const id = output.data["application/vnd.jupyter.widget-view+json"]?.model_id;
        const root = manager.has_model(id) && (await manager.get_model(id));
        if (root && root.get("children")?.includes(theme) && !Object.keys(root.views).length) return output.setData({});
      }
    }
  }
}
