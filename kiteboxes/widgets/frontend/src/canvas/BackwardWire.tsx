import { BaseEdge, type EdgeProps, getSmoothStepPath, useInternalNode } from "@xyflow/react";

/** How far above the box that it leads to the wire passes. */
const CLEARANCE = 18;

/** A curve from right to left would cut through the boxes in between, so this goes around. */
export function BackwardWire(wire: EdgeProps) {
  const top = useInternalNode(wire.target)?.position.y ?? wire.targetY;
  const [path] = getSmoothStepPath({ ...wire, borderRadius: 14, centerY: top - CLEARANCE });
  return <BaseEdge path={path} />;
}
