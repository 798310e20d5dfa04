import type { AnyModel } from "@anywidget/types";

type Child = Node | string | false | null | undefined;

/** Makes an element. Strings become text nodes, so users' text can never turn into markup. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<Omit<HTMLElementTagNameMap[Tag], "style">> & { style?: string } = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child): child is Node | string => !!child));
  return element;
}

/** Replaces the children. The focus passes to the new control that has the old one's `name`. */
export function redraw(parent: HTMLElement, ...children: (Node | string)[]) {
  const focused = parent.querySelector(":focus")?.getAttribute("name");
  parent.replaceChildren(...children);
  if (focused) parent.querySelector<HTMLElement>(`[name="${CSS.escape(focused)}"]`)?.focus({ preventScroll: true });
}

export const count = (n: number) => n.toLocaleString("en-US");

/** The plural noun, or its singular for one. */
export const plural = (n: number, noun: string) => (n === 1 ? noun.replace("vertices", "vertex").replace(/s$/, "") : noun);

/** Calls `draw` with a trait's value now and whenever it changes. */
export function follow<T>(model: AnyModel, trait: string, draw: (value: T) => void) {
  const update = () => Object.keys(model.get(trait)).length && draw(model.get(trait));
  model.on(`change:${trait}`, update);
  update();
}

export function save(model: AnyModel, trait: string, value: unknown) {
  model.set(trait, value);
  model.save_changes();
}

/** Shows the kernel's passing notices inside `parent`. */
export function showNotices(model: AnyModel, parent: HTMLElement) {
  model.on("msg:custom", (message) => {
    if (message.type !== "notice") return;
    parent.querySelector(":scope > .kb-notice")?.remove();
    const notice = h("div", { className: "kb-notice", role: "alert" }, message.text);
    parent.append(notice);
    setTimeout(() => notice.remove(), 6000);
  });
}

/** Hands the user a file. */
export function saveFile(name: string, content: Blob) {
  const link = h("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Resolves with what `find` gives, once the kernel has drawn it in `root`, or with nothing after ten seconds. */
export function onceDrawn<T>(root: Element, find: () => T | null | undefined) {
  return new Promise<T | undefined>((resolve) => {
    const settle = (found?: T) => (watching.disconnect(), resolve(found));
    const look = () => {
      const found = find();
      if (found) settle(found);
    };
    const watching = new MutationObserver(look);
    watching.observe(root, { childList: true, subtree: true });
    setTimeout(settle, 10_000);
    look();
  });
}
