import type { AnyModel, RenderProps } from "@anywidget/types";
import { Background, type Edge, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { Hourglass } from "lucide-react";
import { type KeyboardEvent, type MouseEvent as ReactMouseEvent, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { createRoot } from "react-dom/client";
import { onceDrawn, showNotices } from "../dom";
import { BackwardWire } from "./BackwardWire";
import { BoxCard, Inspection } from "./BoxCard";
import { Catalogue } from "./Catalogue";
import { categoryColor } from "./icons";
import { useKernel, useOtherEdits, useTrait } from "./kernel";
import { Toolbar } from "./Toolbar";
import { BOX, type BoxNode, type Entry, type Marks, type Place, type Plug, type Saving, type Scene, type Version } from "./types";
import { Versions } from "./Versions";
import { useView } from "./view";
import { endOf, wireBehind, wiresOf } from "./wires";

const NODE_TYPES = { box: BoxCard };
const EDGE_TYPES = { backward: BackwardWire };
/** Below this zoom a box shows only its title, in larger letters. */
const DISTANT = 0.6;
/** A press that moves fewer pixels is a click. */
const SLIP = 4;
/** So many pixels of an inspector show that it has opened. */
const INSPECTOR_IN_SIGHT = 90;

/** What the open catalogue is for: any box, or one that continues a dropped wire. */
type Offer = { place?: Place; source?: Plug; kinds?: string[] };

function Canvas({ model }: { model: AnyModel }) {
  const scene = useTrait<Scene>(model, "scene");
  const marks = useTrait<Marks>(model, "marks");
  const entries = useTrait<Entry[]>(model, "catalogue");
  const saving = useTrait<Saving>(model, "saving");
  const trail = useTrait<string[]>(model, "trail");
  const [nodes, setNodes] = useState<BoxNode[]>([]);
  const [edges, setEdges] = useState<Edge[]>([]);
  const [offer, setOffer] = useState<Offer>();
  const [versions, setVersions] = useState<Version[] | "asked">();
  /** The wire that a dragged box would go into. */
  const [target, setTarget] = useState<string>();
  const [focused, setFocused] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const justChose = useRef(false);
  const entering = useRef(false);
  const flow = useReactFlow<BoxNode>();
  const view = useView(frame, nodes);
  const { send, isPending, answered, live, waiting } = useKernel(model);
  const typing = useOtherEdits(frame, () => send("ping"));

  const focus = () => frame.current!.focus({ preventScroll: true });
  const close = () => (setOffer(undefined), setVersions(undefined), focus());
  const placeAt = (x: number, y: number, dx = 0): Place => {
    const point = flow.screenToFlowPosition({ x, y });
    return [point.x - dx, point.y - BOX.height / 2];
  };

  // The selection is the kernel's. The browser shows the user's choice until that is answered.
  const selected = nodes.filter((node) => node.selected);
  const selectedWires = edges.filter((edge) => edge.selected);
  const chosen = useRef(false);
  const [choices, setChoices] = useState(0);
  const noteChoice = () => ((chosen.current = true), setChoices((n) => n + 1));
  useLayoutEffect(() => {
    if (choices) send("select", { boxes: selected.map((node) => node.id), wires: selectedWires.map((edge) => endOf(edge.id)) });
    chosen.current = false;
  }, [choices]);
  function select(wanted: (id: string) => boolean) {
    setNodes((all) => all.map((node) => ({ ...node, selected: wanted(node.id) })));
    setEdges((all) => all.map((edge) => ({ ...edge, selected: false })));
    noteChoice();
  }

  useLayoutEffect(() => {
    const boxes = scene.boxes ?? [];
    const ahead = chosen.current || isPending();
    setNodes((all) => {
      const old = new Map(all.map((node) => [node.id, node]));
      return boxes.map((box) => {
        const node = old.get(box.id);
        const selected = ahead ? !!node?.selected : !!marks.boxes?.includes(box.id);
        const held = node?.dragging || (ahead && node?.data.x === box.x && node.data.y === box.y);
        const position = held ? node!.position : { x: box.x, y: box.y };
        const same = node && JSON.stringify([node.data, node.position, node.selected]) === JSON.stringify([box, position, selected]);
        return same ? node : { ...node, id: box.id, type: "box", data: box, position, selected };
      });
    });
    setEdges((all) => wiresOf(boxes, (id) => (ahead ? all.some((e) => e.id === id && e.selected) : !!marks.wires?.some((end) => JSON.stringify(end) === id))));
  }, [scene, marks, answered]);

  useEffect(() => {
    const receive = (message: any) => {
      if (message.type === "offer") setOffer((open) => open && { ...open, kinds: message.kinds });
      if (message.type === "versions") setVersions((open) => open && message.versions);
      if (message.type === "copied" && frame.current!.contains(document.activeElement)) void navigator.clipboard?.writeText(message.text);
    };
    const clipboard = (event: ClipboardEvent) => {
      if (!frame.current!.contains(document.activeElement) || document.activeElement instanceof HTMLInputElement) return;
      event.preventDefault();
      event.stopPropagation();
      const { left, top, width, height } = view.pane();
      const place = placeAt(left + width / 3, top + height / 2);
      if (event.type === "paste") return send("paste", { text: event.clipboardData!.getData("text"), place });
      if (isPending()) send("copy");
      else event.clipboardData!.setData("text", model.get("clipboard"));
      if (event.type === "cut") send("remove");
    };
    const listening = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, clipboard, { capture: true, signal: listening.signal });
    model.on("msg:custom", receive);
    return () => (listening.abort(), model.off("msg:custom", receive));
  }, []);

  /** Under a tall canvas, a new inspector would open out of sight. */
  async function inspect([box, plug]: Plug) {
    const inspectors = frame.current!.closest(".kb-editor")!.querySelector(":scope > .kb-inspectors");
    send("inspect", { box, plug });
    if (!inspectors) return;
    const panels = () => [...inspectors.querySelectorAll(".kb-docked")];
    const before = panels();
    const opened = await onceDrawn(inspectors, () => panels().find((panel) => !before.includes(panel)));
    if (opened && opened.getBoundingClientRect().top > innerHeight - INSPECTOR_IN_SIGHT) opened.scrollIntoView({ block: "nearest" });
  }

  /** Until the form is there, keys that are meant for it must not act on the canvas. */
  async function enterForm(box: string) {
    const side = frame.current!.closest(".kb-stage")!.querySelector(".kb-side")!;
    entering.current = true;
    // Fields are drawn in any order, so the first to appear may not be the form's first.
    const wholeForm = () => {
      const [fields, stale] = side.querySelectorAll(".kb-fields");
      const isDrawn = stale && !fields.querySelector(":scope > :not(:has(.kb-value))");
      return isDrawn && side.querySelector(".kb-id")?.textContent === box ? fields : null;
    };
    const controls = (await onceDrawn(side, wholeForm))?.querySelectorAll<HTMLElement>("input, select, .cm-content");
    [...(controls ?? [])].find((control) => control.offsetParent)?.focus();
    entering.current = false;
  }

  const inspection = useMemo(() => ({ open: marks.inspected ?? [], toggle: inspect }), [marks]);
  const shownEdges = useMemo(() => edges.map((edge) => (edge.id === target ? { ...edge, className: "kb-target" } : edge)), [edges, target]);

  const moveTo = (moved: BoxNode[]) => send("move", { places: Object.fromEntries(moved.map(({ id, position }) => [id, [position.x, position.y]])) });
  const actions = {
    add: () => (send("list_boxes"), setVersions(undefined), setOffer(offer ? undefined : {})),
    remove: () => (send("remove"), focus()),
    versions: () => (send("list_versions"), setOffer(undefined), setVersions(versions ? undefined : "asked")),
    tidy: () => (view.follow(), send("tidy", { aspect: view.pane().width / Math.max(view.pane().height, 0.6 * innerHeight) })),
    fit: view.fit,
    fullScreen: () => void (document.fullscreenElement ? document.exitFullscreen() : frame.current!.closest(".kb-root")!.requestFullscreen()),
  };

  function onKeyDown(event: KeyboardEvent) {
    if (entering.current) return;
    const neighbor = (step: number) => () => {
      const next = nodes.at((nodes.indexOf(selected[0]) + step) % nodes.length);
      select((id) => id === next?.id);
    };
    const command = event.ctrlKey || event.metaKey;
    const keys: Record<string, () => unknown> = command
      ? { z: () => send(event.shiftKey ? "redo" : "undo"), y: () => send("redo"), d: () => send("duplicate"), a: () => select(() => true) }
      : event.shiftKey && event.key !== "/"
        ? {
            enter: () => send("run"),
            arrowleft: () => send("nudge", { by: [-20, 0] }), arrowright: () => send("nudge", { by: [20, 0] }),
            arrowup: () => send("nudge", { by: [0, -20] }), arrowdown: () => send("nudge", { by: [0, 20] }),
          }
        : {
            enter: () => !(event.target instanceof HTMLButtonElement) && selected[0]?.data.custom && send("dive", { box: selected[0].id }),
            "/": actions.add, f: view.fit, l: actions.tidy, delete: actions.remove, backspace: actions.remove,
            escape: () => (versions ? close() : select(() => false)), arrowright: neighbor(1), arrowleft: neighbor(selected.length ? -1 : 0),
            i: () => selected[0]?.data.outputs[0] && inspection.toggle([selected[0].id, selected[0].data.outputs[0]]),
            e: () => selected.length === 1 && enterForm(selected[0].id),
          };
    const action = keys[event.key.toLowerCase()];
    if (action && action() !== false) event.preventDefault();
  }

  function choose(kind: string) {
    if (offer!.place) send("add", { kind, place: offer!.place, source: offer!.source });
    else send("add_after_selection", { kind });
    justChose.current = true;
    close();
  }

  /** The second half of a double click in the catalogue would land on whatever it covered. */
  function skipSecondClick(event: ReactMouseEvent) {
    justChose.current &&= event.detail > 1;
    if (justChose.current) event.stopPropagation(), event.preventDefault();
  }

  const wireAt = (x: number, y: number) => wireBehind(x, y, BOX.height * flow.getZoom(), edges);
  function drop(kind: string, x: number, y: number) {
    const { left, right, top, bottom } = view.pane();
    const wire = wireAt(x, y);
    if (x > left && x < right && y > top && y < bottom) {
      view.hold();
      send("add", { kind, place: placeAt(x, y, BOX.width / 2), source: offer!.source, onto: wire && endOf(wire) });
    }
    setTarget(undefined);
    close();
  }

  /** The wire that a lone dragged box covers, if the box has both kinds of plug. */
  function wireUnder([node, ...others]: BoxNode[]) {
    if (!node || others.length || !node.data.inputs.length || !node.data.outputs.length) return;
    const { width, height } = { ...BOX, ...node.measured };
    const { x, y } = flow.flowToScreenPosition({ x: node.position.x + width / 2, y: node.position.y + height / 2 });
    return wireBehind(x, y, height * flow.getZoom(), edges.filter((edge) => edge.source !== node.id && edge.target !== node.id));
  }

  const behind = !live ? "No kernel" : typing ? "Editing…" : isPending() ? "Saving…" : undefined;
  return (
    <div
      className="kb-frame"
      ref={frame}
      tabIndex={0}
      aria-busy={isPending()}
      onKeyDown={onKeyDown}
      onFocus={() => setFocused(true)}
      onBlur={() => setFocused(false)}
      onPointerDownCapture={(event) => (event.target as Element).closest(".react-flow") && close()}
      onMouseDownCapture={skipSecondClick}
      onClickCapture={skipSecondClick}
      onDoubleClickCapture={skipSecondClick}
    >
      <Toolbar scene={scene} saving={saving} behind={behind} trail={trail} hasBoxes={selected.length > 0} hasWires={selectedWires.length > 0} send={send} actions={actions} />
      <div className="kb-board">
        <Inspection value={inspection}>
          <ReactFlow<BoxNode>
            nodes={nodes}
            edges={shownEdges}
            nodeTypes={NODE_TYPES}
            edgeTypes={EDGE_TYPES}
            onNodesChange={(changes) => (setNodes((all) => changes.applyTo(all)), changes.getByType("select").length && noteChoice())}
            onEdgesChange={(changes) => (setEdges((all) => changes.applyTo(all)), changes.getByType("select").length && noteChoice())}
            onNodeClick={noteChoice}
            onPaneClick={noteChoice}
            onConnect={(wire) => send("wire", { source: [wire.source, wire.sourceHandle], box: wire.target, plug: wire.targetHandle })}
            onConnectEnd={(event, { toHandle, fromHandle }) => {
              const onPane = (event.target as Element).classList.contains("react-flow__pane");
              if (toHandle || fromHandle?.type !== "source" || !onPane || !(event instanceof MouseEvent)) return;
              setOffer({ place: placeAt(event.clientX, event.clientY), source: [fromHandle.nodeId, fromHandle.id!], kinds: [] });
              send("offer", { box: fromHandle.nodeId, plug: fromHandle.id });
            }}
            onNodeDoubleClick={(_, node) => node.data.custom && send("dive", { box: node.id })}
            onNodeDragStart={view.hold}
            onNodeDrag={(_, node, moved) => setTarget(edges.some((edge) => edge.source === node.id) ? undefined : wireUnder(moved))}
            onNodeDragStop={(_, node, moved) => {
              const wire = wireUnder(moved);
              if (wire) send("insert", { box: node.id, onto: endOf(wire), place: [node.position.x, node.position.y] });
              else moveTo(moved);
              setTarget(undefined);
            }}
            onMove={(event, { zoom }) => {
              frame.current!.style.setProperty("--kb-zoom", `${zoom}`);
              frame.current!.toggleAttribute("data-distant", zoom < DISTANT);
              if (event) view.roam();
            }}
            deleteKeyCode={null}
            panActivationKeyCode={null}
            disableKeyboardA11y
            connectOnClick={false}
            zoomOnScroll={focused}
            preventScrolling={focused}
            zoomOnDoubleClick={false}
            minZoom={0.1}
            connectionRadius={36}
            nodeDragThreshold={SLIP}
            paneDragThreshold={SLIP}
            attributionPosition="bottom-left"
          >
            <Background gap={20} size={1.3} />
            {view.roaming && <MiniMap<BoxNode> pannable zoomable style={{ width: 120, height: 72 }} nodeColor={(node) => categoryColor(node.data.category)} nodeBorderRadius={16} />}
          </ReactFlow>
        </Inspection>
        {scene.boxes?.length === 0 && <div className="kb-empty">Press <kbd>/</kbd> or <b>Add box</b> to start, for example with Import CSV.</div>}
        {waiting && <div className="kb-waiting" role="status"><Hourglass size={14} />Waiting for the kernel. Edits take effect when it is free.</div>}
        {offer && (
          <Catalogue
            entries={offer.kinds ? entries.filter((entry) => offer.kinds!.includes(entry.kind)) : entries}
            hint={offer.kinds ? "Search the boxes that fit this wire" : "Search boxes"}
            choose={choose}
            hover={(x, y) => setTarget(wireAt(x, y))}
            drop={drop}
            close={close}
          />
        )}
        {Array.isArray(versions) && <Versions versions={versions} restore={(name) => (view.follow(), send("restore", { name }), close())} />}
      </div>
    </div>
  );
}

function render({ model, el }: RenderProps) {
  const root = createRoot(el.appendChild(document.createElement("div")));
  root.render(<ReactFlowProvider><Canvas model={model} /></ReactFlowProvider>);
  showNotices(model, el);
  return () => root.unmount();
}

export default { render };
