import type { RenderProps } from "@anywidget/types";

/** Keeps keys and right-clicks in our widgets from Jupyter, where `d d` deletes the cell. */
function render({ el, signal }: RenderProps) {
  const guard = () => {
    const root = el.closest<HTMLElement>(".kb-root");
    if (!root) return void (signal.aborted || setTimeout(guard, 20));
    root.dataset.lmSuppressShortcuts = "true";
    root.tabIndex = -1;
    root.addEventListener("contextmenu", (e) => e.stopPropagation(), { signal });
    // React Flow listens for held modifiers on the window.
    root.addEventListener("keydown", (e) => ["Control", "Meta", "Shift"].includes(e.key) || e.stopPropagation(), { signal });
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

export default { render };
