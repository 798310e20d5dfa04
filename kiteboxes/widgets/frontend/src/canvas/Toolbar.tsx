import { ArrowUpLeft, Check, Expand, History, LayoutGrid, type LucideIcon, PackagePlus, Play, Plus, Redo2, Scan, ShieldAlert, Square, Trash2, TriangleAlert, Undo2 } from "lucide-react";
import { useState } from "react";
import type { Saving, Scene, Send } from "./types";

interface Props {
  scene: Scene;
  saving: Saving;
  /** Why the file may lack something that is on the screen, as far as the browser knows. */
  behind?: string;
  hasBoxes: boolean;
  hasWires: boolean;
  trail: string[];
  send: Send;
  actions: Record<"add" | "remove" | "versions" | "tidy" | "fit" | "fullScreen", () => void>;
}

function SavingState({ saving, behind }: Pick<Props, "saving" | "behind">) {
  if (!saving.file) return <span className="kb-saving" title="To keep it in a file, start with kb.Workspace.open(path).">In memory only</span>;
  if (behind || !saving.saved) return <span className="kb-saving">{behind ?? (saving.problem ? "Cannot save" : "Saving…")}</span>;
  return <span className="kb-saving" title={`Saved to ${saving.file}`}><Check size={13} />Saved<span className="kb-wide"> to {saving.file}</span></span>;
}

export function Toolbar({ scene, saving, behind, hasBoxes, hasWires, trail, send, actions }: Props) {
  const [naming, setNaming] = useState(false);
  const tool = (Icon: LucideIcon, title: string, action: () => void, enabled = true) => (
    <button title={title} aria-label={title} aria-disabled={!enabled} onClick={action}><Icon size={15} /></button>
  );
  const run = hasBoxes ? "Run selected" : "Run all";
  return (
    <>
      <div className="kb-toolbar">
        {trail.length > 0 && <button title="Leave this custom box" onClick={() => send("dive")}><ArrowUpLeft size={15} /><b>{trail.join(" › ")}</b></button>}
        <button className="kb-main" title="Add a box (/)" onClick={actions.add}><Plus size={15} />Add box</button>
        <button aria-label={run} title={`${run} (Shift+Enter). An export is written only when it is selected.`} onClick={() => send("run")}>
          <Play size={14} /><span className="kb-wide">{run}</span>
        </button>
        <button className="kb-stop" aria-label="Stop" title="Stop" aria-disabled={!scene.busy} onClick={() => send("stop")}>
          <Square size={13} /><span className="kb-wide">Stop</span>
        </button>
        <hr />
        {tool(Undo2, "Undo (Ctrl+Z)", () => send("undo"), scene.canUndo)}
        {tool(Redo2, "Redo (Ctrl+Shift+Z)", () => send("redo"), scene.canRedo)}
        {tool(Trash2, "Delete the selection (Delete)", actions.remove, hasBoxes || hasWires)}
        {tool(PackagePlus, "Save the selection as a custom box", () => setNaming(hasBoxes && !naming), hasBoxes)}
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
        <SavingState saving={saving} behind={behind} />
        {saving.file && tool(History, "Earlier versions", actions.versions)}
        {tool(LayoutGrid, "Tidy the layout (L)", actions.tidy)}
        {tool(Scan, "Fit to view (F)", actions.fit)}
        {tool(Expand, "Full screen", actions.fullScreen)}
      </div>
      {saving.problem && (
        <div className="kb-banner">
          <TriangleAlert size={15} />
          <span>{saving.problem}</span>
          {saving.conflict && <button title="Show what the file holds. Undo takes it back." onClick={() => send("reload")}>Reload</button>}
          <button onClick={() => send("save", { overwrite: saving.conflict })}>{saving.conflict ? "Overwrite" : "Save again"}</button>
        </div>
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
