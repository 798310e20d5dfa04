import type { RenderProps } from "@anywidget/types";
import { acceptCompletion, autocompletion, completeFromList } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { python } from "@codemirror/lang-python";
import { MySQL, sql } from "@codemirror/lang-sql";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { h, save } from "./dom";

const jupyterColors = HighlightStyle.define(
  Object.entries({ keyword: tags.keyword, string: tags.string, number: tags.number, comment: tags.comment, builtin: tags.typeName }).map(
    ([name, tag]) => ({ tag, color: `var(--jp-mirror-editor-${name}-color)` }),
  ),
);

function render({ model, el }: RenderProps) {
  const language: string = model.get("language");
  // MySQL is the dialect that quotes names with backticks, as ours does.
  const syntax = { sql: () => sql({ dialect: MySQL }), python, json }[language];
  const quoted = (word: string) => (language === "sql" && !/^[a-z_]\w*$/i.test(word) ? `\`${word.replaceAll("`", "``")}\`` : word);
  const names = completeFromList(model.get("words").map((label: string) => ({ label, apply: quoted(label), boost: 9 })));
  const commit = () => (save(model, "value", editor.state.doc.toString()), true);
  const editor: EditorView = new EditorView({
    parent: el,
    doc: model.get("value"),
    extensions: [
      keymap.of([{ key: "Mod-Enter", run: commit }, { key: "Shift-Enter", run: commit }, { key: "Tab", run: acceptCompletion }, ...defaultKeymap, ...historyKeymap]),
      history(),
      syntax?.() ?? [],
      syntaxHighlighting(jupyterColors),
      autocompletion({ icons: false }),
      EditorState.languageData.of(() => [{ autocomplete: names }]),
      EditorView.lineWrapping,
      EditorView.domEventHandlers({ blur: () => void commit() }),
    ],
  });
  el.classList.add("kb-code");
  el.append(h("small", {}, "Shift+Enter applies"));
  return () => editor.destroy();
}

export default { render };
