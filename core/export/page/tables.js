// What the tables share: columns, sorting, and rows that the keyboard moves through.
"use strict";

const mostRows = 500; // of a list, or of one branch's children

/**
 * `value` is what a column sorts by. A row for which it is null comes last in both directions.
 * @typedef {{title: string, className?: string, value: (row: Row) => number | string | null,
 *   cell: (row: Row) => HTMLElement}} Column
 */

/**
 * @param {Context} context
 * @param {number} nanoseconds
 */
function timeCell(context, nanoseconds) {
  if (nanoseconds === 0) return element("td");
  return element("td", {}, amount(context.recording, nanoseconds), element("small", {}, percent(context, nanoseconds)));
}

/**
 * The columns for those fields, less External if no frames are hidden, and then one for the other kind of time.
 * @param {Context} context
 * @param {("total" | "self" | "external")[]} fields
 */
function timeColumns(context, fields) {
  const { hidesFrames, otherTime } = context.query;
  /** @type {Column[]} */
  const columns = fields
    .filter((field) => field !== "external" || hidesFrames)
    .map((field) => ({ title: capitalised(field), value: (row) => row[field], cell: (row) => timeCell(context, row[field]) }));
  const cell = (/** @type {Row} */ row) => element("td", {}, row.other > 0 ? seconds(row.other) : "");
  if (otherTime) columns.push({ title: capitalised(otherTime), value: (row) => row.other, cell });
  return columns;
}

/**
 * @param {Context} context
 * @returns {Column[]}
 */
function nameColumns(context) {
  /** @param {Row} row */
  const nameCell = (row) => {
    const { name, label, whyUnnamed } = describe(context, row.func);
    const title = whyUnnamed ? `${name}\n${whyUnnamed}` : name;
    return element("td", { className: "name", title }, element("div", {}, element("span", { className: "label" }, label)));
  };
  /** @param {Row} row */
  const moduleCell = (row) => {
    const { module, colour } = describe(context, row.func);
    return element("td", { className: "module", title: module }, ...(module ? [swatch(colour), module] : []));
  };
  return [
    { title: "Function", className: "name", value: (row) => describe(context, row.func).label, cell: nameCell },
    { title: "Module", className: "module", value: (row) => describe(context, row.func).module, cell: moduleCell },
  ];
}

/**
 * The headings of a table that sorts, and the order that they stand for. The state holds a column's title: numbers then
 * fall and names rise. A "-" before the title reverses that.
 * @param {Context} context
 * @param {"sort" | "treeSort"} key
 * @param {Column[]} columns
 * @param {string} usualTitle the column to sort by until one is chosen; if there is none, rows go by their own time
 */
function sorting(context, key, columns, usualTitle) {
  const chosen = columns.find(({ title }) => title === context.state[key].replace(/^-/, ""));
  const sorted = chosen ?? columns.find(({ title }) => title === usualTitle);
  const isReversed = chosen !== undefined && context.state[key].startsWith("-");

  const headings = columns.map((column) => {
    const isSorted = column === sorted;
    const onclick = () => context.change({ [key]: isSorted && !isReversed ? `-${column.title}` : column.title });
    const button = element("button", { onclick }, column.title);
    button.dataset.key = column.title;
    const isOfNames = column.className !== undefined;
    const direction = isOfNames === isReversed ? "descending" : "ascending";
    return element("th", { className: column.className ?? "", ariaSort: isSorted ? direction : null }, button);
  });

  const valueOf = sorted?.value ?? ((/** @type {Row} */ row) => row.self + row.external);
  const collator = new Intl.Collator(undefined, { numeric: true });
  /** @type {(left: Row, right: Row) => number} */
  const compare = (left, right) => {
    const [first, second] = [valueOf(left), valueOf(right)];
    const byTime = right.total - left.total || right.other - left.other;
    if (first === null || second === null) return Number(first === null) - Number(second === null) || byTime;
    const order = typeof first === "string" ? collator.compare(first, String(second)) : Number(second) - first;
    return (isReversed ? -order : order) || byTime;
  };
  return { headings, compare };
}

/**
 * A table row that selects its function when it is clicked.
 * @param {Context} context
 * @param {Row} row
 * @param {Column[]} columns
 */
function functionRow(context, row, columns) {
  const func = String(row.func);
  const cells = columns.map((column) => column.cell(row));
  const made = element("tr", { tabIndex: -1, ariaSelected: String(context.state.select === func) }, ...cells);
  made.dataset.func = made.dataset.key = func;
  if (isSelectable(context.recording, row.func)) made.addEventListener("click", () => context.change({ select: func }));
  return made;
}

/**
 * A table that is one Tab stop. The arrows, Home and End move among the rows that can take the focus, and Enter or Space
 * clicks one.
 * @param {string} className
 * @param {HTMLElement[]} headings
 * @param {HTMLElement[]} rows
 */
function grid(className, headings, rows) {
  const body = element("tbody");
  for (const row of rows) body.append(row);
  const stops = rows.filter((row) => row.hasAttribute("tabindex"));
  let current = stops.find((row) => row.ariaSelected === "true") ?? stops[0];
  if (current) current.tabIndex = 0;
  body.addEventListener("focusin", ({ target }) => {
    current.tabIndex = -1;
    current = /** @type {HTMLElement} */ (target);
    current.tabIndex = 0;
  });
  body.addEventListener("keydown", (event) => {
    const index = stops.indexOf(current);
    const next = { ArrowDown: index + 1, ArrowUp: index - 1, Home: 0, End: stops.length - 1 }[event.key];
    const clicks = event.key === "Enter" || event.key === " ";
    if (hasModifier(event) || (next === undefined && !clicks)) return;
    event.preventDefault();
    if (next === undefined) current.click();
    else stops[next]?.focus();
  });
  const head = headings.length > 0 ? [element("thead", {}, element("tr", {}, ...headings))] : [];
  return element("table", { className, role: "grid" }, ...head, body);
}
