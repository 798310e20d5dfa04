import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, type PointerEvent, useEffect, useRef, useState } from "react";
import { CategoryIcon } from "./icons";
import type { Entry } from "./types";

/** A press that moves fewer pixels is a click that slipped. */
const DRAG_DISTANCE = 24;

/** Matches in titles come first, shortest first; then those in the help. */
function search(entries: Entry[], query: string) {
  const words = query.toLowerCase().split(/[\s_]+/).filter(Boolean);
  const has = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const titled = entries.filter((entry) => has(entry.title)).sort((a, b) => a.title.length - b.title.length);
  return [...new Set([...titled, ...entries.filter((entry) => has(`${entry.category} ${entry.help}`))])];
}

interface Props {
  entries: Entry[];
  hint: string;
  choose: (kind: string) => void;
  hover: (x: number, y: number) => void;
  drop: (kind: string, x: number, y: number) => void;
  close: () => void;
}

export function Catalogue({ entries, hint, choose, hover, drop, close }: Props) {
  const [query, setQuery] = useState("");
  const [index, setIndex] = useState(0);
  const [dragged, setDragged] = useState<{ entry: Entry; left: number; top: number }>();
  const pressed = useRef({ x: 0, y: 0 });
  const list = useRef<HTMLDivElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const found = query.trim() ? search(entries, query) : entries;
  const current = found[index];
  useEffect(() => input.current!.focus({ preventScroll: true }), []);

  function onKeyDown(event: KeyboardEvent) {
    event.stopPropagation();
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && found.length) {
      event.preventDefault();
      const next = (index + step + found.length) % found.length;
      setIndex(next);
      list.current!.querySelectorAll("[role=option]")[next].scrollIntoView({ block: "nearest" });
    }
    if (event.key === "Enter" && current) choose(current.kind);
    if (event.key === "Escape") close();
  }

  function press(event: PointerEvent) {
    pressed.current = { x: event.clientX, y: event.clientY };
    if (event.button === 0) event.currentTarget.setPointerCapture(event.pointerId);
  }

  function move({ clientX: x, clientY: y, currentTarget, pointerId }: PointerEvent, entry: Entry) {
    const far = Math.hypot(x - pressed.current.x, y - pressed.current.y) > DRAG_DISTANCE;
    if (!currentTarget.hasPointerCapture(pointerId) || !(far || dragged)) return;
    const board = currentTarget.closest(".kb-board")!.getBoundingClientRect();
    setDragged({ entry, left: x - board.left, top: y - board.top });
    hover(x, y);
  }

  return (
    <>
      {dragged && <div className="kb-dragged" style={{ left: dragged.left, top: dragged.top }}><CategoryIcon category={dragged.entry.category} />{dragged.entry.title}</div>}
      <div className="kb-catalogue" style={{ opacity: dragged ? 0 : 1 }} onKeyDown={onKeyDown}>
        <label>
          <Search size={15} />
          <input ref={input} placeholder={hint} value={query} onChange={(event) => (setQuery(event.target.value), setIndex(0), list.current!.scrollTo(0, 0))} />
        </label>
        <div className="kb-entries" ref={list} role="listbox">
          {found.map((entry, i) => (
            <Fragment key={entry.kind}>
              {found === entries && entry.category !== found[i - 1]?.category && <h5>{entry.category}</h5>}
              <div
                role="option"
                aria-selected={i === index}
                onPointerDown={press}
                onPointerMove={(event) => (setIndex(i), move(event, entry))}
                onPointerCancel={() => setDragged(undefined)}
                onClick={(event) => (dragged ? drop(entry.kind, event.clientX, event.clientY) : choose(entry.kind))}
              >
                <CategoryIcon category={entry.category} />
                {entry.title}
              </div>
            </Fragment>
          ))}
          {!found.length && <h5>No box matches</h5>}
        </div>
        <aside>
          <h4>{current?.title}</h4>
          {current?.help.split("\n\n").map((paragraph, i) => (
            <p key={i}>{paragraph.split("`").map((text, j) => (j % 2 ? <code key={j}>{text}</code> : text))}</p>
          ))}
        </aside>
      </div>
    </>
  );
}
