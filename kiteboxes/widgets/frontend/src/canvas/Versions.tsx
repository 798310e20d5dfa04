import { count } from "../dom";
import type { Version } from "./types";

export function Versions({ versions, restore }: { versions: Version[]; restore: (name: string) => void }) {
  return (
    <div className="kb-versions" role="menu">
      <h5>{versions.length ? "Restore an earlier version. Undo takes it back." : "There is no earlier version yet."}</h5>
      {versions.map(({ name, time, boxes }) => (
        <button key={name} role="menuitem" onClick={() => restore(name)}>
          {new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })}
          <small>{count(boxes)} {boxes === 1 ? "box" : "boxes"}</small>
        </button>
      ))}
    </div>
  );
}
