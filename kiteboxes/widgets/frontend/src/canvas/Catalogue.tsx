import { Search } from "lucide-react";
import { Fragment, type KeyboardEvent, useEffect, useRef, useState } from "react";
import { CategoryIcon } from "./icons";
import type { Entry } from "./types";

export const DRAGGED_KIND = "application/x-kiteboxes-kind";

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
  close: () => void;
}

export function Catalogue({ entries, hint, choose, close }: Props) {
  const [query, setQuery] = useState("");
  const [index, setIndex] = useState(0);
  const [dragging, setDragging] = useState(false);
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

  return (
    <div className="kb-catalogue" style={{ opacity: dragging ? 0 : 1, pointerEvents: dragging ? "none" : "auto" }} onKeyDown={onKeyDown}>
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
              draggable
              onDragStart={(event) => (event.dataTransfer.setData(DRAGGED_KIND, entry.kind), setTimeout(() => setDragging(true)))}
              onDragEnd={close}
              onPointerMove={() => setIndex(i)}
              onClick={() => choose(entry.kind)}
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
  );
}
