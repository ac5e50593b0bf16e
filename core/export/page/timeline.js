// A lane for each of the busiest threads, under an axis. Dragging on a lane selects a range, and a click clears it.
"use strict";

const timelineBins = 400;
const laneHeight = 20;
// These read on both themes.
const runningColour = "#f08a3c";
const waitingColour = "#6f9bd166";
const slowColour = "#d0246c";

/**
 * The share of each bin for which a thread ran and waited. `measured` is all its time of the kind chosen.
 * For an event, `running` is each bin's count, as a share of the highest in any lane.
 * @typedef {{thread: number, running: Float64Array, waiting: Float64Array, measured: number}} Lane
 */

/**
 * Busiest first. They cover the whole recording, whatever range is chosen.
 * @param {Query} query
 */
function timelineLanes(query) {
  const { times, weights, sampleThreads, sampleNodes, duration, event } = query.recording;
  const binLength = (duration * 1e6) / timelineBins || 1;
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (let index = 0; index < times.length; index++) {
    const thread = sampleThreads[index] >> 1;
    if (!query.threads[thread] || !query.passes[sampleNodes[index]]) continue;
    let lane = lanes.get(thread);
    if (!lane) {
      lane = { thread, running: new Float64Array(timelineBins), waiting: new Float64Array(timelineBins), measured: 0 };
      lanes.set(thread, lane);
    }
    const isWait = (sampleThreads[index] & 1) === 1;
    if (query.measures(isWait)) lane.measured += weights[index];
    // A sample stands for the time just before it, which can be longer than a bin.
    const end = times[index] / binLength;
    if (event) {
      lane.running[Math.min(Math.floor(end), timelineBins - 1)] += weights[index];
      continue;
    }
    const start = Math.max(0, end - weights[index] / 1000 / binLength);
    for (let bin = Math.floor(start); bin < Math.min(end, timelineBins); bin++) {
      (isWait ? lane.waiting : lane.running)[bin] += Math.min(end, bin + 1) - Math.max(start, bin);
    }
  }
  if (event) {
    const highest = [...lanes.values()].reduce((most, lane) => Math.max(most, ...lane.running), 1);
    for (const lane of lanes.values()) lane.running = lane.running.map((count) => count / highest);
  }
  return [...lanes.values()].sort((left, right) => right.measured - left.measured);
}

/**
 * Waiting is stacked on running. Slow calls hang from the top, the slowest deepest.
 * @param {Lane} lane
 * @param {SlowCall[]} marked of all threads, slowest first
 * @param {number} duration
 */
function laneCanvas(lane, marked, duration) {
  const canvas = element("canvas", { width: timelineBins, height: laneHeight });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  for (let bin = 0; bin < timelineBins; bin++) {
    pen.fillStyle = waitingColour;
    pen.fillRect(bin, laneHeight, 1, -Math.ceil(laneHeight * Math.min(lane.running[bin] + lane.waiting[bin], 1)));
    pen.fillStyle = runningColour;
    pen.fillRect(bin, laneHeight, 1, -Math.ceil(laneHeight * Math.min(lane.running[bin], 1)));
  }
  pen.fillStyle = slowColour;
  for (const { start, end, microseconds } of marked.filter((call) => call.thread === lane.thread)) {
    const width = Math.max(1, ((end - start) / duration) * timelineBins);
    const depth = Math.ceil((0.7 * laneHeight * microseconds) / marked[0].microseconds);
    pen.fillRect(Math.floor((start / duration) * timelineBins), 0, width, depth);
  }
  return canvas;
}

/**
 * Ticks at 1, 2 or 5 times a power of ten.
 * @param {number} duration
 */
function axisTicks(duration) {
  const pixelsPerTick = 110;
  const leastStep = duration / Math.max(2, byId("timeline").clientWidth / pixelsPerTick);
  const power = 10 ** Math.floor(Math.log10(leastStep));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= leastStep) ?? 10);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const ticks = [];
  for (let index = 0; index * step < duration; index++) {
    const tick = element("span", { className: "tick" }, `${(index * step).toFixed(digits)} s`);
    tick.style.left = `${(100 * index * step) / duration}%`;
    ticks.push(tick);
  }
  return ticks;
}

/**
 * Draws a range over the axis and every lane. It is in seconds, as in the state.
 * @param {Recording} recording
 * @param {{from: string, to: string}} range
 */
function showRange({ duration }, { from, to }) {
  const position = (/** @type {number} */ time) => `${100 * Math.min(Math.max(time / duration, 0), 1)}%`;
  const timeline = byId("timeline");
  timeline.classList.toggle("has-range", from !== "" || to !== "");
  timeline.style.setProperty("--from", position(+from));
  timeline.style.setProperty("--to", position(to === "" ? duration : +to));
}

/**
 * @param {Context} context
 * @param {HTMLElement} track
 */
function selectByDragging({ recording, state, change }, track) {
  const { duration } = recording;
  const digits = duration < 1 ? 6 : 3;
  /** @param {PointerEvent} event */
  const timeAt = (event) => {
    const { left, width } = track.getBoundingClientRect();
    return Math.min(Math.max((event.clientX - left) / width, 0), 1) * duration;
  };
  track.onpointerdown = (down) => {
    if (down.button !== 0) return;
    down.preventDefault(); // or the drag would select text
    /** @param {PointerEvent} event */
    const rangeTo = (event) => {
      const [from, to] = [timeAt(down), timeAt(event)].sort((left, right) => left - right);
      return to - from < duration / timelineBins ? { from: "", to: "" } : { from: from.toFixed(digits), to: to.toFixed(digits) };
    };
    track.setPointerCapture(down.pointerId);
    track.onpointermove = (move) => showRange(recording, rangeTo(move));
    track.onpointerup = track.onpointercancel = (end) => {
      track.onpointermove = track.onpointerup = track.onpointercancel = null;
      if (end.type === "pointerup") change(rangeTo(end));
      showRange(recording, state);
    };
  };
}

/**
 * @param {Context} context
 * @returns {Node[]}
 */
function timelineView(context) {
  const { recording, query } = context;
  const mostLanes = 40;
  /** @type {(className: string, name: string, contents: Node[]) => HTMLElement} */
  const row = (className, name, contents) => {
    const track = element("div", { className: "track" }, ...contents, element("div", { className: "range" }));
    selectByDragging(context, track);
    return element("div", { className }, element("span", { title: name }, name), track);
  };
  const marked = markedCalls(context);
  const lanes = timelineLanes(query);
  const rows = lanes
    .slice(0, mostLanes)
    .map((lane) => row("lane", recording.threads[lane.thread].name, [laneCanvas(lane, marked, recording.duration)]));
  const omitted = lanes.length - rows.length;
  const rest = omitted > 0 ? [element("p", {}, `${counted(omitted, "more thread")}; choose one above to see it.`)] : [];
  return [row("axis", "Drag to select", axisTicks(recording.duration)), ...rows, ...rest];
}

/** @param {Context} context */
function timelineLegend(context) {
  const { hasWaiting, time, event } = context.recording;
  if (event) return [legendKey(runningColour, event), ...marksLegend(context)];
  const running = hasWaiting || time === "wall" ? [legendKey(runningColour, "running")] : [];
  const waiting = running.length > 0 || time === "waiting" ? [legendKey(waitingColour, "waiting")] : [];
  return [...running, ...waiting, ...marksLegend(context)];
}
