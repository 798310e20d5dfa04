import type { RenderProps } from "@anywidget/types";
import { count, follow, h, plural } from "./dom";

interface Page {
  tables: string[];
  table: string;
  columns: [name: string, type: string, numeric: boolean][];
  rows: (string | null)[][];
  start: number;
  size: number;
  total: number;
  sort: string | null;
  descending: boolean;
}

function render({ model, el }: RenderProps) {
  const grid = h("div", { className: "kb-grid" });
  const footer = h("div", { className: "kb-pager" });
  el.append(grid, footer);
  follow<Page>(model, "page", (page) => {
    const { table, start, sort, descending, size, total } = page;
    const show = (change: object) => model.send({ type: "show", table, start, sort, descending, ...change });
    const header = ([name, type, numeric]: Page["columns"][0]) => {
      const next = name !== sort ? { sort: name, descending: numeric } : descending === numeric ? { descending: !descending } : { sort: null };
      const arrow = name === sort && (descending ? " ↓" : " ↑");
      const label = h("button", { title: "Sort", onclick: () => show({ ...next, start: 0 }) }, name, arrow, h("small", {}, type));
      return h("th", { className: numeric ? "kb-number" : "" }, label);
    };
    const cell = (value: string | null, i: number) =>
      h("td", { className: `${page.columns[i][2] ? "kb-number" : ""} ${value === null ? "kb-null" : ""}`, title: value ?? "" }, value ?? "null");
    const body = h("tbody", {}, ...page.rows.map((row) => h("tr", {}, ...row.map(cell))));
    grid.replaceChildren(h("table", {}, h("thead", {}, h("tr", {}, ...page.columns.map(header))), body));

    const step = (label: string, title: string, to: number, disabled: boolean) =>
      h("button", { title, ariaLabel: title, disabled, onclick: () => show({ start: to }) }, label);
    const options = page.tables.map((name) => h("option", { value: name, selected: name === table }, name));
    const menu = h("select", { ariaLabel: "Table", onchange: () => show({ table: menu.value, start: 0, sort: null }) }, ...options);
    const atEnd = start + size >= total;
    footer.replaceChildren(
      options.length > 1 ? menu : "",
      h("span", {}, total ? `${count(start + 1)}–${count(start + page.rows.length)} of ${count(total)} ${plural(total, "rows")}` : "No rows"),
      step("«", "First page", 0, !start),
      step("‹", "Previous page", start - size, !start),
      step("›", "Next page", start + size, atEnd),
      step("»", "Last page", total, atEnd),
    );
  });
}

export default { render };
