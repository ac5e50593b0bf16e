"use strict";

/**
 * Why the recording's call counts do not hold for what is shown. Empty if they do, or if it has none.
 * @param {Context} context
 */
function whyNoCalls({ recording, query, state }) {
  const isNarrowed = state.from !== "" || state.to !== "" || query.threads.includes(false);
  if (!isNarrowed || recording.functions.every((func) => func.calls === null)) return "";
  return "Calls and latencies are hidden: they were not counted by time, thread or process. Clear those filters to see them.";
}

/**
 * @param {Func[]} functions
 * @returns {Column[]}
 */
function callColumns(functions) {
  /** @param {Row} row */
  const callsCell = ({ func }) =>
    element("td", {}, String(functions[func].calls ?? ""), functions[func].calls_complete === false ? "+" : "");
  /** @type {(title: string, field: "p50" | "p99") => Column} */
  const latencyColumn = (title, field) => {
    const value = (/** @type {Row} */ row) => functions[row.func].latency_us?.[field] ?? null;
    return { title, value, cell: (row) => element("td", {}, value(row)?.toFixed(2) ?? "") };
  };
  const isTimed = functions.some((func) => func.latency_us);
  return [
    { title: "Calls", value: (row) => functions[row.func].calls, cell: callsCell },
    ...(isTimed ? [latencyColumn("Median µs", "p50"), latencyColumn("99% µs", "p99")] : []),
  ];
}

/**
 * A function can be called very often and still be too quick for any sample.
 * @param {Query} query
 */
function unsampledCalledRows(query) {
  const sampled = new Set(query.rows.map((row) => row.func));
  return query.recording.functions.flatMap(({ calls, module }, func) =>
    calls && !sampled.has(func) && query.shows(module) ? [emptyRow(func)] : [],
  );
}

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function functionsView(context) {
  const { recording, query, search } = context;
  const { functions } = recording;
  const hiddenCalls = whyNoCalls(context);
  const hasCalls = !hiddenCalls && functions.some((func) => func.calls !== null);
  const columns = [
    ...timeColumns(context, ["self", "external", "total"]),
    ...(hasCalls ? callColumns(functions) : []),
    ...nameColumns(context),
  ];
  const { headings, compare } = sorting(context, "sort", columns, query.hidesFrames ? "" : "Self");
  const rows = [...query.rows, ...(hasCalls ? unsampledCalledRows(query) : [])]
    .filter((row) => !search.isActive || search.matches(row.func))
    .sort(compare);
  const shown = rows.slice(0, mostRows).map((row) => functionRow(context, row, columns));

  const mayLackCalls = hasCalls && rows.some((row) => functions[row.func].calls_complete === false);
  const remarks = [
    hiddenCalls,
    recording.whyNoCalls && `As exported, ${recording.whyNoCalls}.`,
    mayLackCalls && "A count with + may have missed calls; Health says why.",
    search.isActive && rows.length === 0 && "No function with samples or calls matches.",
  ];
  const rest = rows.length > mostRows ? [element("p", {}, `${rows.length - mostRows} more; search or sort to see them.`)] : [];
  return [...remarks.flatMap((remark) => (remark ? [element("p", {}, remark)] : [])), grid("", headings, shown), ...rest];
}
