import type { RenderProps } from "@anywidget/types";
import { acceptCompletion, autocompletion, type CompletionSource, completeFromList } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { python } from "@codemirror/lang-python";
import { MySQL, sql } from "@codemirror/lang-sql";
import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { r } from "@codemirror/legacy-modes/mode/r";
import { EditorState, Transaction } from "@codemirror/state";
import { EditorView, keymap, tooltips } from "@codemirror/view";
import { type Tag, tags } from "@lezer/highlight";
import { completeCypher } from "./cypher/completion";
import { cypherHighlighting } from "./cypher/highlighting";
import { h } from "./dom";
import { type Maker, renderField } from "./field";
import { typing } from "./typing";

/** Takes the tag for each of Jupyter's colours. */
const colors = (named: Record<string, Tag>) =>
  syntaxHighlighting(HighlightStyle.define(Object.entries(named).map(([name, tag]) => ({ tag, color: `var(--jp-mirror-editor-${name}-color)` }))));
const COLORS = { keyword: tags.keyword, string: tags.string, number: tags.number, comment: tags.comment, builtin: tags.typeName };
const CYPHER_COLORS = { ...COLORS, "string-2": tags.labelName, property: tags.propertyName, def: tags.function(tags.variableName) };

const code: Maker = ({ send, signal }, first) => {
  let latest = first;
  const isCypher = first.language === "cypher";
  // MySQL is the dialect that quotes names with backticks, as ours does.
  const syntax = { sql: () => sql({ dialect: MySQL }), python, r: () => StreamLanguage.define(r), json, cypher: () => cypherHighlighting }[first.language as string];
  const quoted = (word: string) => (first.language === "sql" && !/^[a-z_]\w*$/i.test(word) ? `\`${word.replaceAll("`", "``")}\`` : word);
  const names: CompletionSource = (context) =>
    isCypher ? completeCypher(context, latest.words) : completeFromList(latest.words.map((label: string) => ({ label, apply: quoted(label), boost: 9 })))(context);
  const element = h("div", { className: "kb-code" });
  const typist = typing(element, (continues) => send("set", { value: editor.state.doc.toString(), continues }), signal, () => latest.onPause);
  const commit = () => (typist.commit(), true);
  const editor: EditorView = new EditorView({
    parent: element,
    doc: first.text,
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: commit }, { key: "Shift-Enter", run: commit }, { key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      history(),
      syntax?.() ?? [],
      colors(isCypher ? CYPHER_COLORS : COLORS),
      autocompletion({ icons: false }),
      EditorState.languageData.of(() => [{ autocomplete: names }]),
      // The form clips whatever reaches past its sides.
      tooltips({ tooltipSpace: () => ({ ...element.getBoundingClientRect().toJSON(), top: 0, bottom: innerHeight }) }),
      EditorView.lineWrapping,
      EditorView.updateListener.of(({ transactions }) => transactions.some((t) => t.docChanged && !t.annotation(Transaction.remote)) && typist.typed()),
    ],
  });
  element.append(h("small", {}, "Shift+Enter applies"));
  signal.addEventListener("abort", () => editor.destroy());
  return {
    element,
    isBusy: typist.isBusy,
    update(drawing) {
      latest = drawing;
      const { doc } = editor.state;
      if (typist.isBusy() || doc.toString() === drawing.text) return;
      editor.dispatch({ changes: { from: 0, to: doc.length, insert: drawing.text }, annotations: Transaction.remote.of(true) });
    },
  };
};

export default { render: (props: RenderProps) => renderField(props, { code }) };
