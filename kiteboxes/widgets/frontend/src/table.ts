import type { RenderProps } from "@anywidget/types";
import { count, follow, h, plural, redraw } from "./dom";
import { downloader } from "./download";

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
  const menu = h("select", { ariaLabel: "Table", onchange: () => model.send({ type: "choose", table: menu.value }) });
  const range = h("span");
  const step = (label: string, title: string, rows: (page: Page) => number) => {
    const turn = () => model.send({ type: "turn", rows: rows(model.get("page")) });
    return h("button", { title, ariaLabel: title, onclick: turn }, label);
  };
  const back = [step("«", "First page", (page) => -page.total), step("‹", "Previous page", (page) => -page.size)];
  const ahead = [step("›", "Next page", (page) => page.size), step("»", "Last page", (page) => page.total)];
  const download = downloader(model);
  const footer = h("div", { className: "kb-pager", hidden: true }, menu, download.button, range, ...back, ...ahead, download.problem);
  el.append(grid, footer);
  follow<Page>(model, "page", (page) => {
    const { table, start, sort, descending, size, total } = page;
    const header = ([name, type, numeric]: Page["columns"][0]) => {
      const next = name !== sort ? { sort: name, descending: numeric } : descending === numeric ? { descending: !descending } : { sort: null };
      const arrow = name === sort && (descending ? " ↓" : " ↑");
      const label = h("button", { title: "Sort", name, onclick: () => model.send({ type: "sort", sort, descending, ...next }) }, name, arrow, h("small", {}, type));
      return h("th", { className: numeric ? "kb-number" : "" }, label);
    };
    const cell = (value: string | null, i: number) =>
      h("td", { className: `${page.columns[i][2] ? "kb-number" : ""} ${value === null ? "kb-null" : ""}`, title: value ?? "" }, value ?? "null");
    const body = h("tbody", {}, ...page.rows.map((row) => h("tr", {}, ...row.map(cell))));
    redraw(grid, h("table", {}, h("thead", {}, h("tr", {}, ...page.columns.map(header))), body));
    menu.replaceChildren(...page.tables.map((name) => h("option", { value: name, selected: name === table }, name)));
    menu.hidden = page.tables.length < 2;
    range.textContent = total ? `${count(start + 1)}–${count(start + page.rows.length)} of ${count(total)} ${plural(total, "rows")}` : "No rows";
    // A button that is really disabled would lose the focus.
    for (const button of back) button.ariaDisabled = `${!start}`;
    for (const button of ahead) button.ariaDisabled = `${start + size >= total}`;
    footer.hidden = false;
  });
}

export default { render };
