"use strict";

/**
 * A lane for each of the busiest threads. Dragging on one selects a range, and a click clears it. Slow calls are marked
 * along its top, the slowest deepest.
 * @param {Context} context
 * @returns {Node[]}
 */
function timelineView(context) {
  const { recording, query, state, change } = context;
  const bins = 400;
  const mostLanes = 40;
  const { times, weights, sampleThreads, sampleNodes, duration } = recording;
  const binLength = (duration * 1e6) / bins || 1;

  /** @type {Map<number, {heights: Float64Array, sum: number}>} */
  const lanes = new Map();
  for (let index = 0; index < times.length; index++) {
    const thread = sampleThreads[index] >> 1;
    if ((sampleThreads[index] & 1) !== query.waiting || !query.threads[thread] || !query.passes[sampleNodes[index]]) continue;
    let lane = lanes.get(thread);
    if (!lane) lanes.set(thread, (lane = { heights: new Float64Array(bins), sum: 0 }));
    lane.sum += weights[index];
    // A sample stands for the time just before it, which can be longer than a bin.
    const end = times[index] / binLength;
    const start = Math.max(0, end - weights[index] / 1000 / binLength);
    for (let bin = Math.floor(start); bin < Math.min(end, bins); bin++) {
      lane.heights[bin] += Math.min(end, bin + 1) - Math.max(start, bin);
    }
  }

  /** @type {((from: number, to: number) => void)[]} */
  const painters = [];
  const busiest = [...lanes].sort((left, right) => right[1].sum - left[1].sum);
  const marked = markedCalls(context);
  const rows = busiest.slice(0, mostLanes).map(([thread, { heights }]) => {
    const calls = marked.filter((call) => call.thread === thread);
    const canvas = element("canvas", { width: bins, height: 20 });
    const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    painters.push((from, to) => {
      pen.clearRect(0, 0, bins, 20);
      heights.forEach((height, bin) => {
        const time = ((bin + 0.5) / bins) * duration;
        pen.fillStyle = time >= from && time < to ? "#f08a3c" : "#8a94a066";
        pen.fillRect(bin, 20, 1, -Math.ceil(20 * Math.min(height, 1)));
      });
      pen.fillStyle = getComputedStyle(document.documentElement).getPropertyValue("--slow");
      for (const { start, end, microseconds } of calls) {
        const width = Math.max(1, ((end - start) / duration) * bins);
        pen.fillRect(Math.floor((start / duration) * bins), 0, width, Math.ceil((14 * microseconds) / marked[0].microseconds));
      }
    });
    /** @param {PointerEvent} event */
    const timeAt = (event) => Math.min(Math.max(event.offsetX / canvas.clientWidth, 0), 1) * duration;
    canvas.onpointerdown = (down) => {
      const anchor = timeAt(down);
      const rangeTo = (/** @type {PointerEvent} */ event) => [anchor, timeAt(event)].sort((left, right) => left - right);
      canvas.setPointerCapture(down.pointerId);
      canvas.onpointermove = (move) => painters.forEach((paint) => paint(rangeTo(move)[0], rangeTo(move)[1]));
      canvas.onpointerup = (up) => {
        const [from, to] = rangeTo(up);
        canvas.onpointermove = canvas.onpointerup = null;
        change(to - from < duration / bins ? { from: "", to: "" } : { from: from.toFixed(3), to: to.toFixed(3) });
        painters.forEach((paint) => paint(+state.from, state.to === "" ? Infinity : +state.to));
      };
    };
    const { name } = recording.threads[thread];
    return element("div", { className: "lane" }, element("span", { title: name }, name), canvas);
  });
  painters.forEach((paint) => paint(+state.from, state.to === "" ? Infinity : +state.to));
  const rest = busiest.length - rows.length;
  return rest > 0 ? [...rows, element("p", {}, `${rest} more threads; choose one above to see it.`)] : rows;
}
