import type { AnyModel } from "@anywidget/types";
import { type RefObject, useCallback, useEffect, useRef, useState, useSyncExternalStore } from "react";
import { type Connection, followConnection, kernelOf } from "../connection";
import type { Send } from "./types";

const PATIENCE_MS = 600;

export function useTrait<T>(model: AnyModel, name: string): T {
  const subscribe = useCallback((changed: () => void) => {
    model.on(`change:${name}`, changed);
    return () => model.off(`change:${name}`, changed);
  }, []);
  return useSyncExternalStore(subscribe, () => model.get(name));
}

/** Numbers each gesture. The kernel answers with the number once the scene shows its outcome. */
export function useKernel(model: AnyModel) {
  const [view] = useState(() => Math.random().toString(36).slice(2));
  const answered = useTrait<Record<string, number>>(model, "answered")[view] ?? 0;
  const latest = useRef({ sent: 0, gesture: 0, live: true }).current;
  const [, redraw] = useState(0);
  const [waiting, setWaiting] = useState(false);
  const [connection, setConnection] = useState<Connection>("live");

  const post: Send = (type, details) => {
    if (!latest.live) return;
    model.send({ type, ...details, view, number: ++latest.sent });
    redraw(latest.sent);
  };
  const send: Send = (type, details) => (post(type, details), (latest.gesture = latest.sent));
  const silent = latest.sent > answered;
  const live = (latest.live = connection === "live");

  useEffect(() => {
    setWaiting(false);
    const timer = silent ? setTimeout(() => setWaiting(true), PATIENCE_MS) : undefined;
    return () => clearTimeout(timer);
  }, [silent, answered]);

  // A busy kernel may or may not hear widgets, and an idle one's answer may have been dropped.
  useEffect(() => {
    const worthAsking = (status?: string) => (status === "busy" ? !silent : status === "idle" && waiting);
    const timer = setInterval(() => live && worthAsking(kernelOf(model)?.status) && post("ping"), PATIENCE_MS);
    return () => clearInterval(timer);
  }, [silent, waiting, live]);

  useEffect(() => {
    const following = new AbortController();
    followConnection(model, setConnection, following.signal);
    return () => following.abort();
  }, []);

  const isPending = () => latest.gesture > (model.get("answered")[view] ?? 0);
  return { send, isPending, answered, live, waiting: waiting && live };
}

/**
 * Whether the form holds typed text that is not sent. Forms and inspectors send their own edits,
 * so a ping follows each: messages arrive in order, and its answer vouches for the edit.
 */
export function useOtherEdits(frame: RefObject<HTMLElement | null>, ping: () => void) {
  const [typing, setTyping] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    let unsent = false;
    const watching = new MutationObserver(() => {
      const before = unsent;
      unsent = !!frame.current?.closest(".kb-stage")?.querySelector(".kb-unsent");
      if (before && !unsent) ping();
      setTyping(unsent);
    });
    const follow = ({ target }: Event) => {
      const editor = frame.current?.closest(".kb-editor");
      if (editor?.contains(target as Node) && !frame.current!.contains(target as Node)) setTimeout(ping);
    };
    // The frame may not be in the page yet, but it is before anybody types.
    const watch = () => {
      const stage = frame.current?.closest(".kb-stage");
      if (stage) watching.observe(stage.querySelector(".kb-side")!, { subtree: true, childList: true, attributeFilter: ["class"] });
    };
    const options = { capture: true, signal: listening.signal };
    document.addEventListener("focusin", watch, options);
    for (const type of ["change", "click"]) document.addEventListener(type, follow, options);
    return () => (listening.abort(), watching.disconnect());
  }, []);
  return typing;
}
