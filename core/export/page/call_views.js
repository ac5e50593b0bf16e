// What probes measured: a function's latency, and its slow calls.
"use strict";

/** @param {number} microseconds */
function microsecondsText(microseconds) {
  return microseconds.toFixed(microseconds < 10 ? 2 : microseconds < 1000 ? 1 : 0);
}

/**
 * The slow calls that the timeline marks: the selected function's if it has any, and otherwise all that are shown.
 * @param {Context} context
 */
function markedCalls({ recording, query, state }) {
  const shown = recording.slowCalls.filter(
    (call) => query.threads[call.thread] && (recording.hasSlowerThan || query.chosen[recording.functions[call.func].module]),
  );
  const selected = shown.filter((call) => String(call.func) === state.select);
  return selected.length > 0 ? selected : shown;
}

/** @param {Context} context */
function marksLegend(context) {
  const calls = markedCalls(context);
  if (calls.length === 0) return [];
  const functions = new Set(calls.map((call) => call.func));
  const whose = functions.size === 1 ? describe(context, calls[0].func).label : `${functions.size} functions`;
  const which = context.recording.hasSlowerThan ? "" : ", each over twice the median";
  const [longest, shortest] = [calls[0], calls[calls.length - 1]].map((call) => microsecondsText(call.microseconds));
  return [legendKey(slowColour, `${calls.length} of the slowest calls of ${whose}${which}: ${shortest} to ${longest} µs`)];
}

/**
 * @param {Func} func
 * @returns {Node[]}
 */
function histogramView({ latency_us: latency, histogram, not_timed: reason, calls }) {
  if (!latency || !histogram) return reason && calls ? [element("p", {}, `Not timed: ${reason}.`)] : [];
  const most = Math.max(...histogram.map((bar) => bar.calls));
  const rows = histogram.map((bar) => {
    const length = element("div");
    length.style.width = `${(100 * bar.calls) / most}%`;
    const range = `${microsecondsText(bar.from)} to ${microsecondsText(bar.to)} µs`;
    return element("tr", {}, element("td", {}, range), element("td", {}, String(bar.calls)), element("td", {}, length));
  });
  const [median, p99, max] = [latency.p50, latency.p99, latency.max].map(microsecondsText);
  const untimed = (calls ?? 0) > latency.count ? `; ${(calls ?? 0) - latency.count} more were not timed` : "";
  return [
    element("h3", {}, "Latency"),
    element("p", {}, `Of the whole recording's ${latency.count} timed calls: median ${median} µs, 99% ${p99}, max ${max}${untimed}`),
    element("table", { className: "histogram" }, ...rows),
  ];
}

/**
 * The histogram, and the slowest calls. Choosing one of those sets the filters to its thread and time.
 * @param {Context} context
 * @param {number} func
 * @returns {Node[]}
 */
function latencyView({ recording, change }, func) {
  const mostCalls = 8;
  const calls = recording.slowCalls.filter((call) => call.func === func).slice(0, mostCalls);
  const rows = calls.map(({ thread, start, end, microseconds }) => {
    const row = element(
      "tr",
      { tabIndex: -1, title: "Show only this call's samples" },
      element("td", {}, `${microsecondsText(microseconds)} µs`),
      element("td", {}, `at ${start.toFixed(6)} s`),
      element("td", { className: "name" }, recording.threads[thread]?.name ?? ""),
    );
    const filters = { process: "", thread: String(thread), from: start.toFixed(6), to: end.toFixed(6) };
    if (thread >= 0) row.onclick = () => change(filters);
    return row;
  });
  const slowest = rows.length > 0 ? [element("h3", {}, "Slow calls"), grid("slow", [], rows)] : [];
  return [...histogramView(recording.functions[func]), ...slowest];
}
