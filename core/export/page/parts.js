// The small pieces that the views are made of. Names reach the page only as text nodes.
"use strict";

/**
 * What a view is given.
 * @typedef {{recording: Recording, query: Query, state: State, change: (changes: Partial<State>) => void}} Context
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {(Node | string)[]} children
 */
function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {number} nanoseconds */
function seconds(nanoseconds) {
  return (nanoseconds / 1e9).toFixed(3);
}

/**
 * @param {Context} context
 * @param {number} nanoseconds
 */
function percent({ query }, nanoseconds) {
  return `${((100 * nanoseconds) / (query.root.total || 1)).toFixed(1)}%`;
}

/**
 * @param {Context} context
 * @param {number} nanoseconds
 */
function timeCell(context, nanoseconds) {
  if (nanoseconds === 0) return element("td");
  return element("td", {}, seconds(nanoseconds), element("small", {}, percent(context, nanoseconds)));
}

/**
 * @param {Context} context
 * @param {number} func
 */
function describe({ recording, state }, func) {
  const standIn = func === allCalls ? "all" : func === cutCallers ? "[truncated]" : "[kernel]";
  const { name, label, module } = recording.functions[func] ?? { name: standIn, label: standIn, module: -1 };
  const owner = recording.modules[module] ?? { name: "", colour: "#d5d8dc" };
  const isFound = state.search !== "" && name.toLowerCase().includes(state.search.toLowerCase());
  return { name, label, module: owner.name, colour: owner.colour, isFound };
}

/** @param {string} colour */
function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

/**
 * A table row that ends with a function, and selects it when it is clicked or Enter is pressed.
 * @param {Context} context
 * @param {number} func
 * @param {Node[]} cells
 */
function functionRow(context, func, cells, prefix = "") {
  const about = describe(context, func);
  const row = element(
    "tr",
    { tabIndex: 0, ariaSelected: String(context.state.select === String(func)) },
    ...cells,
    element("td", { className: "name", title: about.name }, prefix + about.label),
    element("td", { className: "words" }, ...(about.module ? [swatch(about.colour), about.module] : [])),
  );
  row.addEventListener("click", () => func > 0 && context.change({ select: String(func) }));
  row.addEventListener("keydown", (event) => {
    const next = { ArrowDown: row.nextElementSibling, ArrowUp: row.previousElementSibling }[event.key];
    if (next instanceof HTMLElement) next.focus();
    if (event.key === "Enter") row.click();
    if (next) event.preventDefault();
  });
  return row;
}

/**
 * @param {(string | Node)[]} titles of the columns before the function's
 * @param {Node[]} rows
 */
function functionTable(titles, rows) {
  const head = titles.map((title) => (title instanceof Node ? title : element("th", {}, title)));
  head.push(element("th", { className: "name" }, "Function"), element("th", { className: "words" }, "Module"));
  return element("table", {}, element("thead", {}, element("tr", {}, ...head)), element("tbody", {}, ...rows));
}
