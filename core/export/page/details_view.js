// The selected function's latency, callers, callees and source.
"use strict";

/** @param {Source} source */
function sourceDoubt({ doubt }) {
  return doubt ? [element("p", { className: "doubt" }, `This may not be the source that was compiled: ${doubt}.`)] : [];
}

/**
 * @param {Context} context
 * @param {string} title
 * @param {[number, number][]} relatives functions and their times
 */
function relativesView(context, title, relatives) {
  const mostRelatives = 12;
  if (relatives.length === 0) return [];
  const columns = [timeColumns(context, ["total"])[0], ...nameColumns(context)];
  const rows = relatives
    .slice(0, mostRelatives)
    .map(([func, total]) => functionRow(context, { ...emptyRow(func), total }, columns));
  const rest = relatives.length > rows.length ? [element("p", {}, `${relatives.length - rows.length} more`)] : [];
  return [element("h3", {}, title), grid("", [], rows), ...rest];
}

/**
 * @param {Context} context
 * @param {string} file
 * @param {Map<number, number>} times by line
 * @param {number} hotTime lines with more are marked
 */
function sourceView(context, file, times, hotTime) {
  const contextLines = 4; // as in page_sources.cpp
  const source = context.recording.sources.find((candidate) => candidate.file === file);
  const sampled = [...times.keys()];
  const near = (source?.lines ?? []).filter(({ line }) => sampled.some((other) => Math.abs(other - line) <= contextLines));
  const texts = new Map(near.map(({ line, text }) => [line, text]));
  const lines = [...new Set([...sampled, ...texts.keys()])].sort((left, right) => left - right);
  const rows = lines.map((line, index) => {
    const total = times.get(line) ?? 0;
    const cells = [element("td", {}, String(line)), element("td", { className: "name" }, texts.get(line) ?? "")];
    const row = element("tr", {}, timeCell(context, total), ...cells);
    row.classList.toggle("found", total > hotTime);
    row.classList.toggle("after-gap", texts.size > 0 && index > 0 && lines[index - 1] !== line - 1);
    return row;
  });
  const remarks = source && texts.size > 0 ? sourceDoubt(source) : [element("p", {}, "The page does not hold these lines' text.")];
  return [element("h3", {}, file), ...remarks, element("table", { className: "source" }, ...rows)];
}

/**
 * @param {Context} context
 * @param {number} func
 * @returns {Node[]}
 */
function detailsView(context, func) {
  const { query } = context;
  const about = describe(context, func);
  const row = query.rows.find((candidate) => candidate.func === func);
  const figures = [];
  const text = (/** @type {number} */ weight) => amountText(context.recording, weight);
  if (row) figures.push(`total ${text(row.total)} (${percent(context, row.total)})`, `self ${text(row.self)}`);
  if (row?.external) figures.push(`external ${text(row.external)}`);
  if (row?.other) figures.push(`${query.otherTime} ${seconds(row.other)} s`);
  const { callers, callees } = query.relatives(func);
  const total = row?.total ?? Infinity;
  return [
    element("button", { ariaLabel: "Close", onclick: () => context.change({ select: "" }) }, "✕"),
    element("h2", {}, about.name),
    element("p", {}, figures.length > 0 ? `${about.module}: ${figures.join(", ")}` : about.module),
    ...(about.whyUnnamed ? [element("p", { className: "doubt" }, about.whyUnnamed)] : []),
    ...latencyView(context, func),
    ...relativesView(context, "Callers", callers),
    ...relativesView(context, "Callees", callees),
    ...[...query.lines(func)].flatMap(([file, times]) => sourceView(context, file, times, total / 10)),
  ];
}
