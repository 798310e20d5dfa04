import type { Scene } from "./scene";

export const ZOOMS = { least: 0.05, most: 200 };
const PADDING = 12;
const LETTER = 6.6;
const LINE = 16;
/** A lone vertex has no extent to fit, and a map that is much closer shows nothing of the outline. */
const CLOSEST = 1.6;

/** Vertices shrink when the view is zoomed out, and do not grow when it is zoomed in. */
export const vertexScale = (zoom: number) => Math.min(1, Math.sqrt(zoom));

/** The pixels that the vertices and their labels cover at this zoom. */
function covered(scene: Scene, zoom: number) {
  const v = scene.vertices;
  const [scale, upright] = [vertexScale(zoom), zoom < scene.uprightBelow];
  const gap = scene.tickGap * scale;
  let [left, right, top, bottom] = [Infinity, -Infinity, Infinity, -Infinity];
  v.kind.forEach((kind, i) => {
    const [x, y, radius] = [v.x[i] * zoom, v.y[i] * zoom, (v.size[i] * scale) / 2];
    const text = v.label_zoom[i] <= zoom ? LETTER * (v.label[i]?.length ?? 0) : 0;
    const turned = kind === "column" && upright;
    const half = Math.max(radius, turned || kind === "row" ? LINE / 2 : text / 2);
    left = Math.min(left, x - (kind === "row" ? gap + text : half));
    right = Math.max(right, x + half);
    top = Math.min(top, y - radius - (text && LINE));
    bottom = Math.max(bottom, y + (kind === "column" ? gap + (turned ? text : LINE) : radius));
  });
  return { left, right, top, bottom };
}

/** The closest viewport that has all vertices and their labels on the stage, and how much to stretch a grid down it. */
export function fitted(scene: Scene, stage: HTMLElement) {
  const { offsetLeft, offsetTop, offsetWidth: width, offsetHeight: height } = stage;
  const v = scene.vertices;
  const isPoint = v.x.every((x, i) => x === v.x[0] && v.y[i] === v.y[0]);
  const whole = Math.max(1, Math.min(width / scene.frame[0], height / scene.frame[1]));
  let [zoom, tooClose] = [ZOOMS.least, isPoint || scene.map ? CLOSEST * whole : ZOOMS.most];
  while (tooClose / zoom > 1.005) {
    const middle = Math.sqrt(zoom * tooClose);
    const { left, right, top, bottom } = covered(scene, middle);
    if (right - left <= width - 2 * PADDING && bottom - top <= height - 2 * PADDING) zoom = middle;
    else tooClose = middle;
  }
  const { left, right, top, bottom } = v.x.length ? covered(scene, zoom) : { left: 0, right: scene.frame[0] * zoom, top: 0, bottom: scene.frame[1] * zoom };
  const [rows, spare] = [v.y.filter((_, i) => v.kind[i] === "row"), height - 2 * PADDING - (bottom - top)];
  const stretch = rows.length > 1 ? 1 + Math.max(0, spare) / (zoom * (Math.max(...rows) - Math.min(...rows))) : 1;
  const middle = (top + bottom) / 2 + ((stretch - 1) * zoom * scene.frame[1]) / 2;
  return { zoom, stretch, pan: { x: offsetLeft + (width - left - right) / 2, y: offsetTop + height / 2 - middle } };
}
