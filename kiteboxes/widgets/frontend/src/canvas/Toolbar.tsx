import { useState } from "react";
import { ArrowUpLeft, Expand, LayoutGrid, type LucideIcon, PackagePlus, Play, Plus, Redo2, Scan, ShieldAlert, Square, Undo2 } from "lucide-react";
import type { Scene } from "./types";

interface Props {
  scene: Scene;
  saving: { file?: string; problem?: string };
  hasSelection: boolean;
  trail: string[];
  send: (type: string, details?: object) => void;
  actions: Record<"add" | "tidy" | "fit" | "fullScreen", () => void>;
}

export function Toolbar({ scene, saving, hasSelection, trail, send, actions }: Props) {
  const [naming, setNaming] = useState(false);
  const tool = (Icon: LucideIcon, title: string, action: () => void, enabled = true) => (
    <button title={title} aria-label={title} aria-disabled={!enabled} onClick={action}><Icon size={15} /></button>
  );
  return (
    <>
      <div className="kb-toolbar">
        {trail.length > 0 && <button title="Leave this custom box" onClick={() => send("dive")}><ArrowUpLeft size={15} /><b>{trail.join(" › ")}</b></button>}
        <button className="kb-main" title="Add a box (/)" onClick={actions.add}><Plus size={15} />Add box</button>
        <button title="Compute (Shift+Enter). Exports wait to be asked." onClick={() => send("run")}><Play size={14} />{hasSelection ? "Run selected" : "Run all"}</button>
        <button className="kb-stop" aria-disabled={!scene.busy} onClick={() => send("stop")}><Square size={13} />Stop</button>
        <hr />
        {tool(Undo2, "Undo (Ctrl+Z)", () => send("undo"), scene.canUndo)}
        {tool(Redo2, "Redo (Ctrl+Shift+Z)", () => send("redo"), scene.canRedo)}
        {tool(PackagePlus, "Save the selection as a custom box", () => setNaming(hasSelection && !naming), hasSelection)}
        {naming && (
          <input
            type="text"
            autoFocus
            placeholder="Name of the custom box"
            onKeyDown={(event) => {
              event.stopPropagation();
              if (event.key === "Enter") send("extract", { name: event.currentTarget.value });
              if (event.key === "Enter" || event.key === "Escape") setNaming(false);
            }}
          />
        )}
        <span>{saving.file && !saving.problem && `Saved to ${saving.file}`}</span>
        {tool(LayoutGrid, "Tidy the layout (L)", actions.tidy)}
        {tool(Scan, "Fit to view (F)", actions.fit)}
        {tool(Expand, "Full screen", actions.fullScreen)}
      </div>
      {saving.problem && (
        <div className="kb-banner"><ShieldAlert size={15} /><span>{saving.problem}</span><button onClick={() => send("overwrite")}>Overwrite</button></div>
      )}
      {scene.boxes?.some((box) => box.status.untrusted) && (
        <div className="kb-banner">
          <ShieldAlert size={15} />
          <span>Some boxes came from elsewhere and would run code or open connections. Read them first.</span>
          <button onClick={() => send("trust")}>Trust</button>
        </div>
      )}
    </>
  );
}
