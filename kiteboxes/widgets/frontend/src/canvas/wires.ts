import type { Edge } from "@xyflow/react";
import type { Box, Plug } from "./types";

/** A wire is known by the input plug at its end. */
export const endOf = (wireId: string): Plug => JSON.parse(wireId);

export function wiresOf(boxes: Box[], isSelected: (id: string) => boolean): Edge[] {
  const across = new Map(boxes.map((box) => [box.id, box.x]));
  return boxes.flatMap((box) =>
    Object.entries(box.wires).map(([plug, [source, sourceHandle]]) => {
      const id = JSON.stringify([box.id, plug]);
      const type = (across.get(source) ?? 0) > box.x ? "backward" : "default";
      return { id, type, source, sourceHandle, target: box.id, targetHandle: plug, selected: isSelected(id), animated: box.status.state === "running" };
    }),
  );
}

/** The wire, among these, that passes behind the middle of a box at this place on the screen. */
export function wireBehind(x: number, y: number, height: number, wires: Edge[]): string | undefined {
  for (const offset of [0, -0.15, 0.15, -0.3, 0.3, -0.45, 0.45]) {
    const ids = document.elementsFromPoint(x, y + offset * height).map((element) => element.closest<SVGElement>(".react-flow__edge")?.dataset.id);
    const found = wires.find((wire) => ids.includes(wire.id));
    if (found) return found.id;
  }
}
