import type { Core, ElementDefinition } from "cytoscape";
import { vertexScale } from "./fitting";
import type { Scene } from "./scene";

const ARROWS_UP_TO = 500;

/**
 * The cytoscape instance of the empty ipycytoscape widget in `view`, once it has one.
 * `_cyreg` is private to cytoscape, which is why ipycytoscape's version is pinned.
 */
export function cytoscapeIn(view: Element | null): Core | undefined {
  return (view?.querySelector(".custom-widget") as any)?._cyreg?.cy;
}

export function addAll(cy: Core, { vertices: v, edges: e, movable, search }: Scene) {
  const canPin = movable && search !== null;
  const nodes = v.kind.map((kind, i): ElementDefinition => ({
    group: "nodes",
    data: { id: `${i}`, handle: v.handle[i], size: v.size[i], color: v.color[i], name: v.label[i] ?? "", labelZoom: v.label_zoom[i] },
    position: { x: v.x[i], y: v.y[i] },
    classes: v.found[i] ? `${kind} found` : kind,
    grabbable: canPin && kind === "vertex",
    pannable: !canPin || kind !== "vertex",
    selectable: kind === "vertex",
  }));
  const edges = e.src.map((src, i): ElementDefinition => ({
    group: "edges",
    data: { id: `e${i}`, source: `${src}`, target: `${e.dst[i]}`, width: e.width[i], color: e.color[i], link: e.link[i] },
    selectable: false,
  }));
  cy.add([...nodes, ...edges]);
}

/** Sizes are divided by the zoom, so that zooming in spreads vertices out instead of inflating them. */
export function restyle(cy: Core, scene: Scene, zoom: number, css: CSSStyleDeclaration) {
  const color = (name: string) => css.getPropertyValue(name).trim();
  const [ink, paper] = [css.color, css.backgroundColor];
  const scale = vertexScale(zoom) / zoom;
  const size = (node: any) => node.data("size") * scale;
  const gap = scene.tickGap * scale;
  const few = scene.edges.src.length <= ARROWS_UP_TO;
  const label = { label: "data(name)", "z-index": 1000 };
  const styles: Record<string, object> = {
    node: {
      width: size, height: size, "background-color": "data(color)", "border-width": 0.8 * scale, "border-color": paper,
      "z-index": (node: any) => Math.round(node.data("size")), "font-size": 11 / zoom, "font-family": css.fontFamily, color: ink,
      "text-outline-color": paper, "text-outline-width": 2 / zoom, "text-margin-y": -2 / zoom, "overlay-opacity": 0,
    },
    [`node[labelZoom <= ${zoom.toFixed(3)}]`]: label,
    "node.segment": { shape: "round-rectangle" },
    "node.row": { events: "no", "text-halign": "left", "text-valign": "center", "text-margin-y": 0, "text-margin-x": -gap },
    "node.column": zoom < scene.uprightBelow
      ? { events: "no", "text-halign": "left", "text-valign": "center", "text-rotation": -Math.PI / 2, "text-margin-y": gap }
      : { events: "no", "text-valign": "bottom", "text-margin-y": gap },
    "node.found": {
      "z-index": 1001, "font-weight": "bold", "text-margin-y": -7 / zoom,
      "underlay-color": color("--kb-selection"), "underlay-opacity": 0.55, "underlay-padding": 6 / zoom, "underlay-shape": "ellipse",
    },
    "node:selected": { ...label, "border-width": 3 * scale, "border-color": color("--kb-selection") },
    edge: {
      width: (edge: any) => edge.data("width") * scale, "line-color": "data(color)", "line-opacity": scene.edgeOpacity, events: "no",
      "curve-style": few ? "bezier" : "haystack", "haystack-radius": 0, "control-point-step-size": 24 * scale,
    },
    // In a grid, straight edges along a row would hide each other.
    "edge:simple": few && !scene.movable && !scene.map ? { "curve-style": "unbundled-bezier", "control-point-distances": 36 * scale } : {},
    "edge:loop": { "curve-style": "bezier", "loop-direction": "50deg", "control-point-step-size": (edge: any) => size(edge.source()) * 0.6 + 18 * scale },
    "edge[!link]": few && scene.directed ? { "target-arrow-shape": "triangle", "target-arrow-color": "data(color)", "arrow-scale": 0.9 * scale } : {},
    "edge.near": { "line-color": color("--kb-selection"), "line-opacity": 0.75, "z-index": 1 },
  };
  cy.style(Object.entries(styles).map(([selector, style]) => ({ selector, style })));
}

export function drawMap(canvas: HTMLCanvasElement, cy: Core, outline: Path2D | undefined, scene: Scene) {
  const ratio = devicePixelRatio;
  [canvas.width, canvas.height] = [cy.width() * ratio, cy.height() * ratio];
  if (!scene.map || !outline) return;
  const context = canvas.getContext("2d")!;
  const [scale, x, y] = scene.map.transform;
  const [zoom, pan, css] = [cy.zoom(), cy.pan(), getComputedStyle(canvas)];
  context.setTransform(ratio * zoom * scale, 0, 0, ratio * zoom * scale, ratio * (pan.x + x * zoom), ratio * (pan.y + y * zoom));
  Object.assign(context, { fillStyle: css.fill, strokeStyle: css.stroke, lineWidth: 0.7 / (zoom * scale) });
  context.fill(outline);
  context.stroke(outline);
}
