import type { Core, ElementDefinition } from "cytoscape";
import type { Scene } from "./scene";

const ARROWS_UP_TO = 500;
const PADDING = 34;

/**
 * The cytoscape instance of the empty ipycytoscape widget in `view`, once it has one.
 * `_cyreg` is private to cytoscape, which is why ipycytoscape's version is pinned.
 */
export function cytoscapeIn(view: Element | null): Core | undefined {
  return (view?.querySelector(".custom-widget") as any)?._cyreg?.cy;
}

export function addAll(cy: Core, { vertices: v, edges: e, movable }: Scene) {
  const nodes = v.key.map((key, i): ElementDefinition => ({
    group: "nodes",
    data: { id: `${i}`, key, size: v.size[i], color: v.color[i], name: v.label[i] ?? "", labelZoom: v.label_zoom[i] },
    position: { x: v.x[i], y: v.y[i] },
    classes: v.segment[i] ? "segment" : "",
    grabbable: movable && !v.segment[i],
    pannable: !movable,
    selectable: !v.segment[i],
  }));
  const edges = e.src.map((src, i): ElementDefinition => ({
    group: "edges",
    data: { id: `e${i}`, source: `${src}`, target: `${e.dst[i]}`, width: e.width[i], color: e.color[i], link: e.link[i] },
    selectable: false,
  }));
  cy.add([...nodes, ...edges]);
}

/** The viewport that shows all vertices, clear of a legend of that width on the right. */
export function fitted(cy: Core, { vertices: v }: Scene, legendWidth: number) {
  const span = (values: number[]) => (values.length ? [Math.min(...values), Math.max(...values)] : [0, 0]);
  const [[left, right], [top, bottom]] = [span(v.x), span(v.y)];
  const [width, height] = [cy.width() - legendWidth, cy.height()];
  const side = Math.max(PADDING, ...v.label.map((label) => 3.2 * (label?.length ?? 0)));
  const zoom = Math.max(0.05, Math.min(1.6, (width - 2 * side) / (right - left), (height - 3 * PADDING) / (bottom - top)));
  return { zoom, pan: { x: width / 2 - ((left + right) / 2) * zoom, y: height / 2 + 8 - ((top + bottom) / 2) * zoom } };
}

/** Sizes are divided by the zoom, so that zooming in spreads vertices out instead of inflating them. */
export function restyle(cy: Core, scene: Scene, zoom: number, css: CSSStyleDeclaration) {
  const color = (name: string) => css.getPropertyValue(name).trim();
  const [ink, paper] = [css.color, css.backgroundColor];
  const scale = Math.min(1, Math.sqrt(zoom)) / zoom;
  const size = (node: any) => node.data("size") * scale;
  const few = scene.edges.src.length <= ARROWS_UP_TO;
  const label = { label: "data(name)", "z-index": 1000 };
  const styles: Record<string, object> = {
    node: {
      width: size, height: size, "background-color": "data(color)", "border-width": 0.8 * scale, "border-color": paper,
      "z-index": (node: any) => Math.round(node.data("size")), "font-size": 11 / zoom, "font-family": css.fontFamily, color: ink,
      "text-outline-color": paper, "text-outline-width": 2 / zoom, "text-margin-y": -2 / zoom, "overlay-opacity": 0,
    },
    [`node[labelZoom <= ${Math.max(1, zoom * 1.2)}]`]: label,
    "node.segment": { ...label, shape: "round-rectangle" },
    "node:selected": { ...label, "border-width": 3 * scale, "border-color": color("--kb-selection") },
    edge: {
      width: (edge: any) => edge.data("width") * scale, "line-color": "data(color)", "line-opacity": scene.edgeOpacity, events: "no",
      "curve-style": few ? "bezier" : "haystack", "haystack-radius": 0, "control-point-step-size": 24 * scale,
    },
    // In a grid, straight edges along a row would hide each other.
    "edge:simple": few && !scene.movable && !scene.map ? { "curve-style": "unbundled-bezier", "control-point-distances": 36 } : {},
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
