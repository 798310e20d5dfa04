export interface Legend {
  title: string;
  items?: [color: string, label: string][];
  ramp?: string[];
  sizes?: number[];
  widths?: number[];
  low?: string;
  high?: string;
}

/** Columns, as `Scene.as_json` in Python makes them. */
export interface Scene {
  id: string;
  vertices: {
    handle: (string | null)[];
    x: number[];
    y: number[];
    size: number[];
    color: string[];
    label: (string | null)[];
    label_zoom: number[];
    found: boolean[];
    kind: ("vertex" | "segment" | "column" | "row")[];
  };
  edges: { src: number[]; dst: number[]; width: number[]; color: string[]; link: boolean[] };
  edgeOpacity: number;
  tickGap: number;
  uprightBelow: number;
  frame: [width: number, height: number];
  caption: string;
  directed: boolean;
  movable: boolean;
  legend: Legend[];
  map: { transform: [scale: number, x: number, y: number]; outline: string } | null;
  search: string | null;
  canKeep: boolean;
  canReset: boolean;
}
