import type { AnyModel, RenderProps } from "@anywidget/types";
import { Background, type Edge, MiniMap, ReactFlow, ReactFlowProvider, useReactFlow } from "@xyflow/react";
import { type KeyboardEvent, useCallback, useEffect, useMemo, useRef, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { save, showNotices } from "../dom";
import { BackwardWire } from "./BackwardWire";
import { BoxCard, Inspection } from "./BoxCard";
import { Catalogue, DRAGGED_KIND } from "./Catalogue";
import { categoryColor } from "./icons";
import { Toolbar } from "./Toolbar";
import type { BoxNode, Entry, Place, Plug, Scene } from "./types";

const NODE_TYPES = { box: BoxCard };
const EDGE_TYPES = { backward: BackwardWire };
const FIT = { maxZoom: 1, padding: "28px" } as const;
const BOX = { width: 200, height: 100 };

function useTrait<T>(model: AnyModel, name: string): T {
  const subscribe = useCallback((changed: () => void) => {
    model.on(`change:${name}`, changed);
    return () => model.off(`change:${name}`, changed);
  }, []);
  return useSyncExternalStore(subscribe, () => model.get(name));
}

/** The input plug at the end of the wire under a point of the screen. */
function wireAt(x: number, y: number): Plug | undefined {
  const wire = document.elementsFromPoint(x, y).map((element) => element.closest<SVGElement>(".react-flow__edge")).find(Boolean);
  return wire ? JSON.parse(wire.dataset.id!) : undefined;
}

/** What the open catalogue is for: any box, or one that continues a dropped wire. */
type Offer = { place?: Place; source?: Plug; kinds?: string[] };

function Canvas({ model }: { model: AnyModel }) {
  const scene = useTrait<Scene>(model, "scene");
  const entries = useTrait<Entry[]>(model, "catalogue");
  const inspected = useTrait<Plug[]>(model, "inspected");
  const saving = useTrait<object>(model, "saving");
  const trail = useTrait<string[]>(model, "trail");
  const [nodes, setNodes] = useState<BoxNode[]>([]);
  const [edges, setEdges] = useState<Edge[]>([]);
  const [offer, setOffer] = useState<Offer>();
  const [focused, setFocused] = useState(false);
  const frame = useRef<HTMLDivElement>(null);
  const toSelect = useRef<string[]>(undefined);
  /** Until the user moves the view, it follows the boxes. */
  const following = useRef(true);
  const [roaming, setRoaming] = useState(false);
  const flow = useReactFlow<BoxNode>();

  const send = (type: string, details = {}) => model.send({ type, ...details });
  const focus = () => frame.current!.focus({ preventScroll: true });
  const pane = () => frame.current!.querySelector(".react-flow")!.getBoundingClientRect();
  const placeAt = (x: number, y: number, dx = 0): Place => {
    const point = flow.screenToFlowPosition({ x, y });
    return [point.x - dx, point.y - BOX.height / 2];
  };
  const fit = () => ((following.current = true), setRoaming(false), void flow.fitView(FIT));
  const select = (chosen: (id: string) => boolean) => setNodes((all) => all.map((node) => ({ ...node, selected: chosen(node.id) })));
  const selected = nodes.filter((node) => node.selected);

  function showScene() {
    const boxes = (model.get("scene") as Scene).boxes ?? [];
    const wanted = toSelect.current?.every((id) => boxes.some((box) => box.id === id)) ? toSelect.current : undefined;
    if (wanted) toSelect.current = undefined;
    setNodes((all) => {
      const old = new Map(all.map((node) => [node.id, node]));
      return boxes.map((box) => {
        const node = old.get(box.id);
        if (node && !wanted && JSON.stringify(node.data) === JSON.stringify(box)) return node;
        const stays = node && node.data.x === box.x && node.data.y === box.y;
        const position = stays ? node.position : { x: box.x, y: box.y };
        return { ...node, id: box.id, type: "box", data: box, position, selected: wanted?.includes(box.id) ?? node?.selected };
      });
    });
    const across = new Map(boxes.map((box) => [box.id, box.x]));
    setEdges((all) =>
      boxes.flatMap((box) =>
        Object.entries(box.wires).map(([plug, [source, sourceHandle]]) => {
          const id = JSON.stringify([box.id, plug]);
          const selected = all.some((edge) => edge.id === id && edge.selected);
          const type = (across.get(source) ?? 0) > box.x ? "backward" : "default";
          return { id, type, source, sourceHandle, target: box.id, targetHandle: plug, selected, animated: box.status.state === "running" };
        }),
      ),
    );
  }
  useEffect(showScene, [scene]);

  const selection = JSON.stringify(selected.map((node) => node.id));
  useEffect(() => save(model, "selection", JSON.parse(selection)), [selection]);

  const arrangement = nodes.map((node) => [node.data.x, node.data.y, !node.measured]).join();
  useEffect(() => {
    if (following.current) return fit();
    const [node] = selected;
    const at = node && flow.flowToScreenPosition(node.position);
    const { left, right, top, bottom } = pane();
    if (at && (at.x < left - BOX.width || at.x > right - 40 || at.y < top - BOX.height || at.y > bottom - 40))
      void flow.setCenter(node.position.x + BOX.width / 2, node.position.y, { zoom: flow.getZoom(), duration: 200 });
  }, [arrangement]);

  useEffect(() => {
    const receive = (message: any) => {
      if (message.type === "offer") setOffer((open) => open && { ...open, kinds: message.kinds });
      if (message.type === "select") (toSelect.current = message.boxes), showScene();
    };
    const clipboard = (event: ClipboardEvent) => {
      if (!frame.current!.contains(document.activeElement) || document.activeElement instanceof HTMLInputElement) return;
      event.preventDefault();
      event.stopPropagation();
      const { left, top, width, height } = pane();
      const place = placeAt(left + width / 3, top + height / 2);
      if (event.type === "paste") return send("paste", { text: event.clipboardData!.getData("text"), place });
      event.clipboardData!.setData("text", model.get("clipboard"));
      if (event.type === "cut") send("remove", { boxes: model.get("selection"), inputs: [] });
    };
    const listening = new AbortController();
    for (const type of ["copy", "cut", "paste"] as const) document.addEventListener(type, clipboard, { capture: true, signal: listening.signal });
    const resizing = new ResizeObserver(() => following.current && setTimeout(fit, 30));
    resizing.observe(frame.current!);
    model.on("msg:custom", receive);
    return () => (listening.abort(), resizing.disconnect(), model.off("msg:custom", receive));
  }, []);

  const inspection = useMemo(() => {
    const toggle = (plug: Plug) => {
      const others = inspected.filter((open) => open.join() !== plug.join());
      save(model, "inspected", others.length < inspected.length ? others : [plug, ...others]);
    };
    return { open: inspected, toggle };
  }, [inspected]);

  const moveTo = (moved: BoxNode[], dx = 0, dy = 0) =>
    send("move", { places: Object.fromEntries(moved.map(({ id, position }) => [id, [position.x + dx, position.y + dy]])) });
  const actions = {
    add: () => (send("list_boxes"), setOffer(offer ? undefined : {})),
    tidy: () => ((following.current = true), send("tidy", { aspect: pane().width / pane().height })),
    fit,
    fullScreen: () => void (document.fullscreenElement ? document.exitFullscreen() : frame.current!.closest(".kb-root")!.requestFullscreen()),
  };

  function onKeyDown(event: KeyboardEvent) {
    const remove = () => {
      send("remove", { boxes: selected.map((node) => node.id), inputs: edges.filter((e) => e.selected).map((e) => JSON.parse(e.id)) });
      focus();
    };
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
            arrowleft: () => moveTo(selected, -20), arrowright: () => moveTo(selected, 20),
            arrowup: () => moveTo(selected, 0, -20), arrowdown: () => moveTo(selected, 0, 20),
          }
        : {
            enter: () => !(event.target instanceof HTMLButtonElement) && selected[0]?.data.custom && send("dive", { box: selected[0].id }),
            "/": actions.add, f: fit, l: actions.tidy, delete: remove, backspace: remove,
            escape: () => select(() => false), arrowright: neighbor(1), arrowleft: neighbor(selected.length ? -1 : 0),
            i: () => selected[0]?.data.outputs[0] && inspection.toggle([selected[0].id, selected[0].data.outputs[0]]),
            e: () => frame.current!.closest(".kb-stage")!.querySelector<HTMLElement>(".kb-side :is(input, select, .cm-content)")?.focus(),
          };
    const action = keys[event.key.toLowerCase()];
    if (action && action() !== false) event.preventDefault();
  }

  const close = () => (setOffer(undefined), focus());
  function choose(kind: string) {
    if (offer!.place) send("add", { kind, place: offer!.place, source: offer!.source });
    else send("add_after_selection", { kind });
    close();
  }

  return (
    <div
      className="kb-frame"
      ref={frame}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onFocus={() => setFocused(true)}
      onBlur={() => setFocused(false)}
      onPointerDownCapture={(event) => (event.target as Element).closest(".react-flow") && close()}
    >
      <Toolbar scene={scene} saving={saving} trail={trail} hasSelection={selected.length > 0} send={send} actions={actions} />
      <Inspection value={inspection}>
        <ReactFlow<BoxNode>
          nodes={nodes}
          edges={edges}
          nodeTypes={NODE_TYPES}
          edgeTypes={EDGE_TYPES}
          onNodesChange={(changes) => setNodes((all) => changes.applyTo(all))}
          onEdgesChange={(changes) => setEdges((all) => changes.applyTo(all))}
          onConnect={(wire) => send("wire", { source: [wire.source, wire.sourceHandle], box: wire.target, plug: wire.targetHandle })}
          onConnectEnd={(event, { toHandle, fromHandle }) => {
            const onPane = (event.target as Element).classList.contains("react-flow__pane");
            if (toHandle || fromHandle?.type !== "source" || !onPane || !(event instanceof MouseEvent)) return;
            setOffer({ place: placeAt(event.clientX, event.clientY), source: [fromHandle.nodeId, fromHandle.id!], kinds: [] });
            send("offer", { box: fromHandle.nodeId, plug: fromHandle.id });
          }}
          onNodeDoubleClick={(_, node) => node.data.custom && send("dive", { box: node.id })}
          onNodeDragStart={() => (following.current = false)}
          onNodeDragStop={(event, node, moved) => {
            const loose = moved.length === 1 && !edges.some((edge) => edge.source === node.id || edge.target === node.id);
            const onto = loose && event instanceof MouseEvent && wireAt(event.clientX, event.clientY);
            if (onto) send("insert", { box: node.id, onto, place: [node.position.x, node.position.y] });
            else moveTo(moved);
          }}
          onDragOver={(event) => event.preventDefault()}
          onDrop={(event) => {
            const kind = event.dataTransfer.getData(DRAGGED_KIND);
            const { clientX: x, clientY: y } = event;
            following.current = false;
            if (kind) event.stopPropagation(), send("add", { kind, place: placeAt(x, y, BOX.width / 2), onto: wireAt(x, y) });
          }}
          onMove={(event) => event && ((following.current = false), setRoaming(true))}
          deleteKeyCode={null}
          panActivationKeyCode={null}
          disableKeyboardA11y
          connectOnClick={false}
          zoomOnScroll={focused}
          preventScrolling={focused}
          zoomOnDoubleClick={false}
          minZoom={0.1}
          connectionRadius={36}
          attributionPosition="bottom-left"
        >
          <Background gap={20} size={1.3} />
          {roaming && <MiniMap<BoxNode> pannable zoomable style={{ width: 120, height: 72 }} nodeColor={(node) => categoryColor(node.data.category)} nodeBorderRadius={16} />}
        </ReactFlow>
      </Inspection>
      {scene.boxes?.length === 0 && <div className="kb-empty">Press <kbd>/</kbd> or <b>Add box</b> to start, for example with Import CSV.</div>}
      {offer && (
        <Catalogue
          entries={offer.kinds ? entries.filter((entry) => offer.kinds!.includes(entry.kind)) : entries}
          hint={offer.kinds ? "Search the boxes that fit this wire" : "Search boxes"}
          choose={choose}
          close={close}
        />
      )}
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
