const PAUSE_MS = 600;

export interface Typist {
  /** Call this after each change that the user makes to the text. */
  typed(): void;
  /** Sends the text now, and ends the burst. */
  commit(): void;
  /** Whether the text is the user's to change, and must not be replaced. */
  isBusy(): boolean;
}

/**
 * Sends typed text on blur, on Ctrl+S, before the page goes, and after a pause if `onPause` says so.
 * Until then the element has the class `kb-unsent`. `continues` tells that a burst of typing goes on.
 */
export function typing(element: HTMLElement, send: (continues: boolean) => void, signal: AbortSignal, onPause = () => false): Typist {
  let timer: number | undefined;
  let continues = false;
  const isUnsent = () => element.classList.contains("kb-unsent");
  function flush() {
    clearTimeout(timer);
    if (!isUnsent()) return;
    send(continues);
    continues = true;
    element.classList.remove("kb-unsent");
  }
  const commit = () => (flush(), void (continues = false));
  element.addEventListener("focusout", commit);
  element.addEventListener("keydown", (event) => {
    if (event.key.toLowerCase() === "s" && (event.ctrlKey || event.metaKey)) event.preventDefault(), commit();
  });
  window.addEventListener("beforeunload", commit, { signal, capture: true });
  signal.addEventListener("abort", commit);
  return {
    typed() {
      element.classList.add("kb-unsent");
      clearTimeout(timer);
      if (onPause()) timer = setTimeout(flush, PAUSE_MS);
    },
    commit,
    isBusy: () => isUnsent() || element.contains(document.activeElement),
  };
}
