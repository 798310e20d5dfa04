import { useReactFlow, useViewportStore } from "@xyflow/react";
import { type RefObject, useEffect, useRef, useState } from "react";
import { BOX, type BoxNode } from "./types";

const FIT = { maxZoom: 1, padding: "28px" } as const;
const READABLE_ZOOM = 0.75;
/** The toolbar and the padding. */
const MARGINS = 100;

/** Keeps all boxes in sight until the user moves the view, and after that the selected one. */
export function useView(frame: RefObject<HTMLElement | null>, nodes: BoxNode[]) {
  const flow = useReactFlow<BoxNode>();
  const following = useRef(true);
  const [roaming, setRoaming] = useState(false);
  const pane = () => frame.current!.querySelector(".react-flow")!.getBoundingClientRect();

  /** Asks for the height at which the boxes can be read. The style sheet has the last word. */
  function grow() {
    const stage = frame.current!.closest<HTMLElement>(".kb-stage");
    const { width, height } = flow.getNodesBounds(flow.getNodes());
    if (stage && width) stage.style.setProperty("--kb-wanted", `${Math.round(height * Math.min(READABLE_ZOOM, stage.offsetWidth / width) + MARGINS)}px`);
  }
  const fit = () => ((following.current = true), setRoaming(false), grow(), void flow.fitView(FIT));

  function isInSight({ position }: BoxNode) {
    const { x, y } = flow.flowToScreenPosition({ x: position.x + BOX.width / 2, y: position.y + BOX.height / 2 });
    const { left, right, top, bottom } = pane();
    const margin = roaming ? 0 : (BOX.width / 2) * flow.getZoom();
    return x > left + margin && x < right - margin && y > top && y < bottom;
  }

  const arrangement = nodes.map((node) => [node.data.x, node.data.y, !node.measured]).join();
  useEffect(() => {
    if (following.current || (!roaming && !nodes.every(isInSight))) return fit();
    const node = nodes.find((node) => node.selected);
    if (node && !isInSight(node))
      void flow.setCenter(node.position.x + BOX.width / 2, node.position.y, { zoom: flow.getZoom(), duration: 200 });
  }, [arrangement]);

  const size = useViewportStore(({ width, height }) => `${width} ${height}`);
  useEffect(() => void (following.current && fit()), [size]);

  return {
    pane,
    fit,
    roaming,
    follow: () => void (following.current = true),
    hold: () => void (following.current = false),
    roam: () => ((following.current = false), setRoaming(true)),
  };
}
