import type { InitializeProps, RenderProps } from "@anywidget/types";
import { type Connection, followConnection } from "./connection";
import { surviveSlowReload } from "./slow_start";

const MESSAGES: Record<Connection, string> = {
  live: "",
  lost: "The connection to the kernel is lost. Nothing can be edited until it is back.",
  gone: "The kernel was restarted or shut down. Run the cell again to go on.",
};

/** Says so when there is no kernel, and locks all else in the widget, whose edits would be lost. */
function lockWithoutKernel({ model, el, signal }: RenderProps, root: HTMLElement) {
  if (root.parentElement?.closest(".kb-root")) return;
  el.role = "alert";
  followConnection(model, (connection) => {
    if (el.textContent === MESSAGES[connection]) return;
    el.textContent = MESSAGES[connection];
    for (const part of root.children) part.toggleAttribute("inert", connection !== "live" && !part.contains(el));
  }, signal);
}

/** Keeps keys and right-clicks in our widgets from Jupyter, where `d d` deletes the cell. */
function render(props: RenderProps) {
  const { el, signal } = props;
  const guard = () => {
    const root = el.closest<HTMLElement>(".kb-root");
    if (!root) return void (signal.aborted || setTimeout(guard, 20));
    root.dataset.lmSuppressShortcuts = "true";
    root.tabIndex = -1;
    lockWithoutKernel(props, root);
    root.addEventListener("contextmenu", (e) => e.stopPropagation(), { signal });
    root.addEventListener("keydown", (e) => {
      const savesNotebook = e.key === "s" && (e.ctrlKey || e.metaKey);
      if (savesNotebook) {
        delete root.dataset.lmSuppressShortcuts;
        setTimeout(() => (root.dataset.lmSuppressShortcuts = "true"));
      }
      // React Flow listens for held modifiers on the window.
      else if (!["Control", "Meta", "Shift"].includes(e.key)) e.stopPropagation();
    }, { signal });
    // When the focused control is redrawn, the next key would otherwise go to the notebook.
    let inside = false;
    const track = (e: Event) => (inside = root.contains(e.target as Node));
    for (const type of ["pointerdown", "focusin"]) document.addEventListener(type, track, { signal, capture: true });
    const refocus = new MutationObserver(() => {
      if (inside && document.activeElement === document.body) root.focus({ preventScroll: true });
    });
    refocus.observe(root, { childList: true, subtree: true });
    signal.addEventListener("abort", () => refocus.disconnect());
  };
  guard();
}

// It fails for a widget that was closed meanwhile.
const initialize = (props: InitializeProps) => void surviveSlowReload(props).catch(() => {});

export default { initialize, render };
