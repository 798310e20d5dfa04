import { BaseEdge, type EdgeProps, getSmoothStepPath } from "@xyflow/react";

/** From an input plug to just above its box. */
const CLEARANCE = 84;

/** A curve from right to left would cut through the boxes in between, so this goes around. */
export function BackwardWire(wire: EdgeProps) {
  const [path] = getSmoothStepPath({ ...wire, borderRadius: 14, centerY: wire.targetY - CLEARANCE });
  return <BaseEdge path={path} />;
}
