/** A name, which may be in backticks. Like a string, it may still lack its closing mark. */
export const NAME = /[\p{L}_][\p{L}\p{N}_]*|`(?:[^`\n]|``)*`?/u;
export const STRING = /'(?:[^'\\]|\\.)*'?|"(?:[^"\\]|\\.)*"?/u;
const TOKEN = new RegExp(String.raw`(//.*|/\*[^]*?(?:\*/|$))|(${STRING.source})|(${NAME.source})|\d+(?:\.\d+)?|\.\.|\S`, "gu");

/** What a read-only query can have. */
export const KEYWORDS = [
  "MATCH", "OPTIONAL MATCH", "WHERE", "WITH", "UNWIND", "RETURN", "DISTINCT", "AS", "ORDER BY", "ASC", "DESC", "SKIP", "LIMIT",
  "UNION", "UNION ALL", "AND", "OR", "XOR", "NOT", "IN", "IS NULL", "IS NOT NULL", "STARTS WITH", "ENDS WITH", "CONTAINS",
  "EXISTS", "CASE", "WHEN", "THEN", "ELSE", "END", "true", "false", "null",
];
const RESERVED = new Set(KEYWORDS.flatMap((words) => words.toUpperCase().split(" ")));
export const isKeyword = (word: string) => RESERVED.has(word.toUpperCase());

export interface Token {
  text: string;
  from: number;
  to: number;
  kind: "comment" | "string" | "name" | "mark";
}

export const tokens = (query: string): Token[] =>
  [...query.matchAll(TOKEN)].map(({ 0: text, 1: comment, 2: string, 3: name, index: from }) => ({
    text, from, to: from + text.length, kind: comment ? "comment" : string ? "string" : name ? "name" : "mark",
  }));

export const unquoted = (name: string) => (name[0] === "`" ? name.replace(/^`|`$/g, "").replaceAll("``", "`") : name);

export const isPlainName = (text: string) => /^[\p{L}_][\p{L}\p{N}_]*$/u.test(text);

export const quoted = (name: string) => (isPlainName(name) && !isKeyword(name) ? name : `\`${name.replaceAll("`", "``")}\``);
