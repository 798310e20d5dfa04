import type { AnyModel, RenderProps } from "@anywidget/types";
import type { Core, NodeSingular } from "cytoscape";
import { count, follow, h, save, showNotices } from "../dom";
import { download } from "./download";
import { addAll, cytoscapeIn, drawMap, restyle } from "./drawing";
import { fitted, vertexScale, ZOOMS } from "./fitting";
import { legend } from "./legend";
import type { Scene } from "./scene";

const HOVER_MS = 120;
const SETTLE_MS = 200;
/** One notch of a wheel is about 100 pixels, and zooms by a fifth. */
const ZOOM_PER_PIXEL = 0.0018;
const MOST_PIXELS = 120;
/** With more edges, redrawing them for each frame of a pan or a hover would stutter. */
const SMOOTH_UP_TO = 10_000;

function debounced(action: () => void, milliseconds: number) {
  let timer: number;
  return () => (clearTimeout(timer), void (timer = setTimeout(action, milliseconds)));
}

function drive(cy: Core, view: HTMLElement, el: HTMLElement, model: AnyModel, signal: AbortSignal) {
  let scene: Scene | undefined;
  let outline: Path2D | undefined;
  let styledZoom = 1;
  let stretch = 1;
  let following = true;
  let hovered: NodeSingular | undefined;
  const send = (type: string, details = {}) => model.send({ type, ...details });
  const tool = (label: string, action: () => void) => h("button", { onclick: action }, label);

  const map = h("canvas", { className: "kb-map" });
  const key = h("div", { className: "kb-legend" });
  const caption = h("div", { className: "kb-caption" });
  const tooltip = h("div", { className: "kb-tooltip", hidden: true });
  const stage = h("div", { className: "kb-stage" });
  const search = h("input", {
    type: "search",
    placeholder: "Find vertices…",
    onkeydown: (event) => void (event.key === "Enter" && !event.isComposing && send("search", { text: search.value })),
    oninput: () => search.value || send("search", { text: "" }),
  });
  const keep = tool("", () => send("keep"));
  const reset = tool("Reset", () => send("reset"));
  const exports = ["png", "svg", "html"].map((format) => tool(format.toUpperCase(), () => send("export", { format })));
  el.append(h("div", { className: "kb-tools" }, search, keep, reset, h("span", {}, tool("Fit", fit), ...exports)), stage, key, caption, tooltip);
  view.prepend(map);

  function style() {
    if (!scene || cy.destroyed()) return;
    restyle(cy, scene, (styledZoom = cy.zoom()), getComputedStyle(view));
    key.style.setProperty("--kb-scale", `${vertexScale(styledZoom)}`);
  }
  const paintMap = () => scene && drawMap(map, cy, outline, scene);
  const styleForZoom = () => Math.abs(Math.log(cy.zoom() / styledZoom)) > 0.02 && style();
  function fit() {
    following = true;
    if (!scene || !stage.offsetWidth) return;
    const { zoom, pan, stretch: wanted } = fitted(scene, stage);
    cy.viewport({ zoom, pan });
    if (wanted !== stretch) (stretch = wanted), place();
  }
  function place() {
    cy.nodes().positions((node) => ({ x: scene!.vertices.x[+node.id()], y: scene!.vertices.y[+node.id()] * stretch }));
  }
  /** The wheel is the notebook's until the view has the focus. It is never cytoscape's, whose steps are too large. */
  function zoomByWheel(event: WheelEvent) {
    if (!(event.target instanceof HTMLCanvasElement)) return;
    event.stopPropagation();
    if (!view.contains(document.activeElement)) return;
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 33 : event.ctrlKey ? 5 : 1); // A pinch comes with Ctrl.
    const factor = Math.exp(-ZOOM_PER_PIXEL * Math.max(-MOST_PIXELS, Math.min(MOST_PIXELS, pixels)));
    const { left, top } = view.getBoundingClientRect();
    following = false;
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: event.clientX - left, y: event.clientY - top } });
  }
  function showSelection() {
    const chosen = model.get("selection").length;
    keep.hidden = !chosen || !scene?.canKeep;
    keep.textContent = `Filter to ${count(chosen)} selected`;
  }

  cy.off("click"); // ipycytoscape's handler, which would show tooltips as HTML.
  cy.minZoom(ZOOMS.least).maxZoom(ZOOMS.most);
  view.tabIndex = 0;
  cy.on("tapstart", () => view.focus({ preventScroll: true })); // By now cytoscape has taken the focus from whatever had it.
  view.addEventListener("wheel", zoomByWheel, { capture: true, passive: false, signal });
  // Cytoscape remembers where it is on the page, and a notebook moves it without telling.
  view.addEventListener("pointermove", () => (cy as any).renderer().invalidateContainerClientCoordsCache(), { capture: true });

  follow<Scene>(model, "scene", (next) => {
    const same = scene?.id === next.id;
    const chosen = new Set(model.get("selection"));
    if (next.search !== scene?.search) search.value = next.search ?? "";
    scene = next;
    key.replaceChildren(...legend(next.legend));
    caption.textContent = next.caption;
    search.hidden = next.search === null;
    reset.hidden = !next.canReset;
    outline ??= next.map ? new Path2D(next.map.outline) : undefined;
    (cy as any).renderer().textureOnViewport = next.edges.src.length > SMOOTH_UP_TO;
    if (same) place();
    else {
      leave();
      cy.elements().remove();
      cy.resize();
      fit();
      style();
      cy.batch(() => addAll(cy, next));
      if (stretch !== 1) place();
      cy.nodes().filter((node) => chosen.has(node.data("handle"))).select();
      reportSelection();
    }
    paintMap();
    showSelection();
  });

  function reportSelection() {
    if (!cy.destroyed()) save(model, "selection", cy.nodes(":selected").map((node) => node.data("handle")));
    showSelection();
  }
  function leave() {
    hovered = undefined;
    tooltip.hidden = true;
    cy.edges(".near").removeClass("near");
  }
  const askForDetails = debounced(() => {
    if (!hovered) return;
    if (scene!.edges.src.length <= SMOOTH_UP_TO) hovered.connectedEdges().addClass("near");
    if (hovered.hasClass("vertex")) send("details", { index: +hovered.id() });
  }, HOVER_MS);
  function showDetails(node: NodeSingular, rows: [string, string | null][]) {
    const { x, y } = node.renderedPosition();
    tooltip.replaceChildren(...rows.flatMap(([name, value]) => [h("span", {}, name), h("b", {}, value ?? "undefined")]));
    tooltip.hidden = !rows.length;
    tooltip.style.left = `${x + 18 + tooltip.offsetWidth < cy.width() ? x + 18 : Math.max(0, x - 18 - tooltip.offsetWidth)}px`;
    tooltip.style.top = `${Math.max(4, Math.min(y - 12, cy.height() - tooltip.offsetHeight - 4))}px`;
  }
  const dragged = new Map<string, number[]>();
  const pin = debounced(() => (send("pin", { places: Object.fromEntries(dragged) }), dragged.clear()), 0);

  cy.on("viewport", paintMap);
  cy.on("zoom", debounced(styleForZoom, SETTLE_MS));
  cy.on("dragpan pinchzoom dragfree", () => (following = false));
  cy.on("select unselect", debounced(reportSelection, 0));
  cy.on("mouseover", "node", (event) => ((hovered = event.target), askForDetails()));
  cy.on("mouseout grab", "node", leave);
  cy.on("dbltap", "node.vertex", ({ target }) => scene!.search !== null && send("expand", { handle: target.data("handle") }));
  cy.on("dragfree", "node", ({ target }) => {
    dragged.set(target.data("handle"), [target.position("x"), target.position("y")].map(Math.round));
    pin();
  });
  model.on("msg:custom", (message) => {
    if (message.type === "details" && hovered?.id() === `${message.index}`) showDetails(hovered, message.rows);
    if (message.type === "put back") place();
    if (message.type === "file") void download(message.name, message.format, message.text);
  });

  const resizing = new ResizeObserver(() => stage.offsetWidth && (cy.resize(), following && fit(), paintMap()));
  // A change of theme hides the page between two frames, unseen by the observer. If cytoscape
  // measures itself just then, it has no size. Observing afresh reports once the view shows again.
  cy.on("resize", () => {
    if (stage.offsetWidth) return;
    resizing.unobserve(stage);
    resizing.observe(stage);
  });
  const theming = new MutationObserver(debounced(() => (style(), paintMap()), SETTLE_MS));
  resizing.observe(stage);
  theming.observe(document.body, { attributeFilter: ["data-jp-theme-name"] });
  signal.addEventListener("abort", () => (resizing.disconnect(), theming.disconnect(), cy.destroy()));
}

function render({ model, el, signal }: RenderProps) {
  showNotices(model, el);
  const start = () => {
    const view = el.closest<HTMLElement>(".kb-view");
    const cy = cytoscapeIn(view);
    if (view && cy) drive(cy, view, el, model, signal);
    else if (!signal.aborted) setTimeout(start, 10);
  };
  start();
}

export default { render };
