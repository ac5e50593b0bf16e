"use strict";

const mostRows = 500;

/**
 * A row of a tree, whose children are worked out when it is opened.
 * @typedef {{func: number, total: number, self: number, external: number, other: number,
 *   children: () => Branch[]}} Branch
 */

/**
 * @param {Context} context
 * @param {Branch[]} roots
 * @returns {Node[]}
 */
function treeTable(context, roots) {
  const { recording, query } = context;
  const titles = ["Total", "Self", ...(query.hasModuleFilter ? ["External"] : [])];
  if (recording.hasWaiting) titles.push(query.waiting ? "Running" : "Waiting");

  /** @type {(branches: Branch[], depth: number, opensHottest: boolean) => HTMLElement[]} */
  const rowsOf = (branches, depth, opensHottest) => {
    const sorted = branches.sort((left, right) => right.total - left.total || right.other - left.other);
    const rows = sorted.slice(0, mostRows).flatMap((branch, index) => {
      const children = branch.children();
      const cells = [branch.total, branch.self, ...(query.hasModuleFilter ? [branch.external] : [])];
      const other = recording.hasWaiting ? [element("td", {}, branch.other ? seconds(branch.other) : "")] : [];
      const row = functionRow(context, branch.func, [...cells.map((time) => timeCell(context, time)), ...other]);
      const mark = element("span", {}, children.length > 0 ? "▸ " : "  ");
      row.querySelector(".name")?.prepend(" ".repeat(Math.min(depth, 48)), mark);
      row.classList.toggle("found", describe(context, branch.func).isFound);
      row.dataset.depth = String(depth);
      if (children.length === 0) return [row];

      /** @type {(isOpen: boolean, goesOn: boolean) => HTMLElement[]} */
      const setOpen = (isOpen, goesOn) => {
        row.ariaExpanded = String(isOpen);
        mark.textContent = isOpen ? "▾ " : "▸ ";
        while (Number(/** @type {?HTMLElement} */ (row.nextSibling)?.dataset.depth) > depth) row.nextSibling?.remove();
        return isOpen ? rowsOf(children, depth + 1, goesOn) : [];
      };
      row.addEventListener("click", () => row.after(...setOpen(row.ariaExpanded !== "true", children.length === 1)));
      row.addEventListener("keydown", ({ key }) => {
        if (key === "ArrowRight" || key === "ArrowLeft") row.after(...setOpen(key === "ArrowRight", false));
      });
      const isHot = opensHottest && index === 0 && depth < 200 && branch.total > query.root.total / 20;
      return [row, ...setOpen(isHot, true)];
    });
    if (sorted.length <= mostRows) return rows;
    const rest = element("tr", {}, element("td", { colSpan: 9, className: "words" }, `${sorted.length - mostRows} more`));
    rest.dataset.depth = String(depth);
    return [...rows, rest];
  };
  return [functionTable(titles, rowsOf(roots, 0, true))];
}

/** @param {Context} context */
function topDownView(context) {
  /** @type {(call: Call) => Branch[]} */
  const below = (call) => [...call.children.values()].map((child) => ({ ...child, children: () => below(child) }));
  return treeTable(context, below(context.query.root));
}

/** @param {Context} context */
function bottomUpView(context) {
  /** @typedef {{at: Call, leaf: Call}} Trail */
  /** @type {(trails: Trail[]) => Branch[]} */
  const grouped = (trails) => {
    /** @type {Map<number, Branch & {trails: Trail[]}>} */
    const branches = new Map();
    for (const { at, leaf } of trails) {
      const zeros = { total: 0, self: 0, external: 0, other: 0 };
      /** @type {Trail[]} */
      const callers = [];
      const branch = branches.get(at.func) ?? { func: at.func, ...zeros, trails: callers, children: () => grouped(callers) };
      branches.set(at.func, branch);
      branch.total += leaf.self + leaf.external;
      branch.other += ownOther(leaf);
      if (at === leaf) branch.self += leaf.self;
      if (at === leaf) branch.external += leaf.external;
      if (at.parent?.parent) branch.trails.push({ at: at.parent, leaf });
    }
    return [...branches.values()];
  };
  /** @param {Call} call */
  const ownOther = (call) =>
    [...call.children.values()].reduce((rest, child) => rest - (child.isCallee ? 0 : child.other), call.other);

  /** @type {Trail[]} */
  const leaves = [];
  walk(context.query.root, (call) => {
    if (!call.isCallee && call.self + call.external + ownOther(call) > 0) leaves.push({ at: call, leaf: call });
  });
  return treeTable(context, grouped(leaves));
}

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function functionsView(context) {
  const { recording, query, state } = context;
  const { functions } = recording;
  // Calls were counted for the whole recording only.
  const hasCalls = !(state.from || state.to || state.thread || state.process) && functions.some((f) => f.calls !== null);
  const hasLatency = hasCalls && functions.some((func) => func.latency_us);
  /** @param {Row} row */
  const mayLackCalls = (row) => functions[row.func].calls_complete === false;
  /** @typedef {{title: string, isShown: boolean, value: (row: Row) => ?number, digits?: number,
   *   isTooLow?: (row: Row) => boolean}} Column */
  /** @type {Column[]} */
  const all = [
    { title: "Self", isShown: true, value: (row) => row.self },
    { title: "External", isShown: query.hasModuleFilter, value: (row) => row.external },
    { title: "Total", isShown: true, value: (row) => row.total },
    { title: query.waiting ? "Running" : "Waiting", isShown: recording.hasWaiting, value: (row) => row.other / 1e9, digits: 3 },
    { title: "Calls", isShown: hasCalls, value: (row) => functions[row.func].calls, digits: 0, isTooLow: mayLackCalls },
    { title: "Median µs", isShown: hasLatency, value: (row) => functions[row.func].latency_us?.p50 ?? null, digits: 2 },
    { title: "99% µs", isShown: hasLatency, value: (row) => functions[row.func].latency_us?.p99 ?? null, digits: 2 },
  ];
  const columns = all.filter((column) => column.isShown);
  const order = columns.find((column) => column.title === state.sort);
  const rank = order?.value ?? ((/** @type {Row} */ row) => row.self + row.external);
  const rows = query.rows
    .filter((row) => state.search === "" || describe(context, row.func).isFound)
    .sort((left, right) => (rank(right) ?? -1) - (rank(left) ?? -1) || right.total - left.total);

  const titles = columns.map((column) => {
    const button = element("button", { onclick: () => context.change({ sort: column.title }) }, column.title);
    return element("th", { ariaSort: column === order ? "descending" : null }, button);
  });
  /** @param {Row} row */
  const cellsOf = (row) =>
    columns.map(({ value, digits, isTooLow }) => {
      if (digits === undefined) return timeCell(context, value(row) ?? 0);
      return element("td", {}, value(row)?.toFixed(digits) ?? "", isTooLow?.(row) ? "+" : "");
    });
  const shown = rows.slice(0, mostRows).map((row) => functionRow(context, row.func, cellsOf(row)));
  const rest = rows.length > mostRows ? `${rows.length - mostRows} more functions; search to see them.` : "";
  const doubt = hasCalls && rows.some(mayLackCalls) ? ["A count with + may have missed calls; Health says why."] : [];
  const remarks = [...doubt, rows.length === 0 ? "No function matches." : rest];
  return [functionTable(titles, shown), ...remarks.map((remark) => element("p", {}, remark))];
}

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function healthView({ recording }) {
  const modules = recording.modules.map(({ name, colour, status, advice }) =>
    element("li", {}, swatch(colour), element("b", {}, name), `: ${status}`, element("p", {}, advice)),
  );
  return [
    element("h3", {}, "The recording"),
    element("ul", {}, ...recording.health.map((line) => element("li", {}, line))),
    element("h3", {}, "Each module's names"),
    element("ul", {}, ...modules),
  ];
}

/**
 * The selected function's latency, callers, callees and source.
 * @param {Context} context
 * @param {number} func
 * @returns {Node[]}
 */
function detailsView(context, func) {
  const about = describe(context, func);
  const row = context.query.rows.find((candidate) => candidate.func === func);
  const figures = row ? `: total ${seconds(row.total)} s (${percent(context, row.total)}), self ${seconds(row.self)} s` : "";
  /** @type {Node[]} */
  const parts = [
    element("button", { ariaLabel: "Close", onclick: () => context.change({ select: "" }) }, "✕"),
    element("h2", {}, about.name),
    element("p", {}, about.module + figures),
    ...latencyView(context, func),
  ];
  context.query.relatives(func).forEach((relatives, side) => {
    const rows = relatives.slice(0, 12).map(([other, time]) => functionRow(context, other, [timeCell(context, time)]));
    if (rows.length > 0) parts.push(element("h3", {}, side === 0 ? "Callers" : "Callees"), functionTable(["Time"], rows));
    if (relatives.length > rows.length) parts.push(element("p", {}, `${relatives.length - rows.length} more`));
  });
  for (const [file, times] of context.query.lines(func)) {
    const isNear = (/** @type {number} */ line) => [...times.keys()].some((hot) => Math.abs(hot - line) <= 4);
    const source = context.recording.source.filter((entry) => entry.file === file && isNear(entry.line));
    const texts = new Map(source.map((entry) => [entry.line, entry.text]));
    const rows = [...new Set([...times.keys(), ...texts.keys()])].sort((left, right) => left - right).map((line) => {
      const total = times.get(line)?.total ?? 0;
      const cells = [element("td", {}, String(line)), element("td", { className: "name" }, texts.get(line) ?? "")];
      return element("tr", { className: total > (row?.total ?? 0) / 10 ? "found" : "" }, timeCell(context, total), ...cells);
    });
    parts.push(element("h3", {}, file), element("table", { className: "source" }, ...rows));
  }
  return parts;
}
