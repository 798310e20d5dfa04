import { type Completion, type CompletionContext, type CompletionResult, insertCompletionText, snippetCompletion } from "@codemirror/autocomplete";
import { isKeyword, isPlainName, KEYWORDS, quoted, type Token, tokens, unquoted } from "./tokens";

interface Type {
  labels: string[];
  properties: [name: string, dtype: string][];
}
type Side = "vertex" | "edge";
export type Words = Record<Side, Type[]> & { functions: string[] };

/** A vertex or an edge of a pattern. It has all labels of one of the alternatives. */
interface Element {
  side: Side;
  alternatives: string[][];
}

/** The innermost bracket that is open before a token. */
function opener(all: Token[], before: number) {
  for (let i = before - 1, depth = 0; i >= 0; i--) {
    if (/^[)\]}]$/.test(all[i].text)) depth++;
    else if (/^[([{]$/.test(all[i].text) && !depth--) return i;
  }
  return -1;
}

function sideOf(all: Token[], open: number): Side | undefined {
  const [before, bracket] = [all[open - 1], all[open]?.text];
  if (bracket === "[") return before?.text === "-" ? "edge" : undefined;
  const isCall = before?.kind === "name" && !isKeyword(before.text);
  return bracket === "(" && !isCall ? "vertex" : undefined;
}

/** The labels from a colon on, as in `:A:B|C`. Nothing is known after a negation. */
function labelsAt(all: Token[], i: number) {
  const alternatives: string[][] = [[]];
  if (all[i]?.text !== ":") return alternatives;
  for (; /^[:|&]$/.test(all[i]?.text); i++) {
    if (all[i].text === "|") alternatives.push([]);
    if (all[i + 1]?.kind === "name") alternatives.at(-1)!.push(unquoted(all[++i].text));
  }
  return alternatives;
}

function elementAt(all: Token[], open: number): Element | undefined {
  const side = sideOf(all, open);
  return side && { side, alternatives: labelsAt(all, open + (all[open + 1]?.kind === "name" ? 2 : 1)) };
}

/** Each variable, and its element if it is one. What stands nearest before the cursor prevails. */
function variables(all: Token[], cursor: number) {
  const found = new Map<string, Element | undefined>();
  const isUnion = (token: Token) => token.text.toUpperCase() === "UNION";
  const start = all.slice(0, cursor).findLastIndex(isUnion) + 1;
  for (let i = start; i < all.length && !(i > cursor && isUnion(all[i])); i++) {
    if (all[i].kind !== "name" || isKeyword(all[i].text) || i === cursor) continue;
    const [name, before, after] = [unquoted(all[i].text), all[i - 1], all[i + 1]?.text.toUpperCase() ?? ")"];
    if (i > cursor && found.get(name)?.alternatives[0].length) continue;
    const element = /^([:){\]*]|WHERE)$/.test(after) ? elementAt(all, i - 1) : undefined;
    if (element && (after === ":" || !found.get(name))) found.set(name, element);
    else if (after === ":" && found.get(name)?.alternatives[0].length === 0 && !/^(NOT|OR)$/i.test(before.text) && all[opener(all, i)]?.text !== "{")
      found.set(name, { ...found.get(name)!, alternatives: labelsAt(all, i + 1) });
    else if (before?.text.toUpperCase() === "AS") found.set(name, all[i - 3]?.text === "." ? undefined : found.get(unquoted(all[i - 2]?.text ?? "")));
    else if (after === "IN" && /^[([]$/.test(before?.text)) {
      const side = ({ nodes: "vertex", relationships: "edge" } as const)[all[i + 2]?.text];
      found.set(name, side && { side, alternatives: [[]] });
    } else if (after === "=" && /^(MATCH|,)$/i.test(before?.text) && !found.has(name)) found.set(name, undefined);
  }
  return found;
}

/** Puts in the name, in backticks if it needs them, in place of any that were typed. */
const naming = (name: string, details: Partial<Completion>): Completion => ({
  label: name,
  ...details,
  apply(view, _, from, to) {
    const isOpen = view.state.sliceDoc(from - 1, from) === "`";
    const isClosed = isOpen && view.state.sliceDoc(to, to + 1) === "`";
    view.dispatch(insertCompletionText(view.state, quoted(name), from - +isOpen, to + +isClosed));
  },
});

function properties(words: Words, element?: Element) {
  const has = ({ labels }: Type) => element!.alternatives.some((all) => all.every((label) => labels.includes(label)));
  const types = element ? words[element.side].filter(has) : [...words.vertex, ...words.edge];
  return [...new Map(types.flatMap((type) => type.properties))].map(([name, detail]) => naming(name, { detail }));
}

/** The colon with which the labels before this token begin, if it is where a label goes. */
function labelsStart(all: Token[], at: number) {
  let [i, start] = [at - 1, -1];
  while (/^[:|&!]$/.test(all[i]?.text)) {
    if (all[i].text === ":") start = i;
    i -= all[i - 1]?.kind === "name" ? 2 : 1;
  }
  const isMapValue = all[opener(all, at)]?.text === "{" && /^[{,]$/.test(all[start - 2]?.text);
  return isMapValue ? -1 : start;
}

/** What may stand at token `at`. */
function options(all: Token[], at: number, words: Words): Completion[] {
  const [before, open, known] = [all[at - 1]?.text ?? "", opener(all, at), variables(all, at)];
  const variableAt = (i: number) => known.get(unquoted(all[i]?.text ?? ""));
  if (before === "$" || before.toUpperCase() === "AS") return [];
  if (before === ".") {
    const isVariable = all[at - 2]?.kind === "name" && all[at - 3]?.text !== ".";
    if (/^[{,]$/.test(all[at - 2]?.text)) return properties(words, variableAt(open - 1));
    return isVariable || /^[)\]]$/.test(all[at - 2]?.text) ? properties(words, variableAt(at - 2)) : [];
  }
  const colon = labelsStart(all, at);
  if (colon >= 0) {
    const side = variableAt(colon - 1)?.side ?? (colon - open <= 2 ? sideOf(all, open) : undefined) ?? "vertex";
    const detail = side === "vertex" ? "label" : "edge type";
    return [...new Set(words[side].flatMap((type) => type.labels))].map((label) => naming(label, { detail }));
  }
  const owner = all[open]?.text === "{" && /^[{,]$/.test(before) && elementAt(all, opener(all, open));
  if (owner && all[open - 1].text.toUpperCase() !== "EXISTS") return properties(words, owner);
  return [
    ...[...known.keys()].map((name) => naming(name, { boost: 2 })),
    ...KEYWORDS.map((label) => ({ label, boost: 1 })),
    ...words.functions.map((label) => snippetCompletion(`${label}(\${})`, { label, detail: "function" })),
  ];
}

export function completeCypher({ state, pos, explicit }: CompletionContext, words: Words): CompletionResult | null {
  const written = tokens(state.doc.toString());
  const current = written.find(({ from, to }) => from < pos && pos <= to);
  const isClosed = current?.to === pos && /^`.*`$/.test(current.text);
  if (current?.kind === "comment" || current?.kind === "string" || isClosed) return null;
  const word = current?.kind === "name" ? current : undefined;
  const code = written.filter((token) => token.kind !== "comment" && token !== word);
  const at = code.filter(({ to }) => to <= pos).length;
  const leadsToName = /^[.:|]$/.test(current?.text ?? "") && (current!.text === "." || labelsStart(code, at) >= 0);
  if (!word && !leadsToName && !explicit) return null;
  // The word that is being typed says nothing yet, so a blank one takes its place.
  code.splice(at, 0, { text: "", from: pos, to: pos, kind: "name" });
  // Without `validFor`, each letter would leave the list deaf to Tab and clicks until it is made again.
  return { from: word ? word.from + +(word.text[0] === "`") : pos, options: options(code, at, words), validFor: isPlainName };
}
