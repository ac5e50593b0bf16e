// The totals, the notices and the filters' lists.
"use strict";

/**
 * In the words of a report's first line.
 * @param {Query} query
 */
function totalsText({ recording, root, samples, unseen, time, otherTime, waits }) {
  const sampled = root.total - unseen;
  const kind = !recording.time && !recording.hasWaiting ? "" : time === "wall" ? " running and waiting" : ` ${time}`;
  const { wholeAmount, wholeWaitingSeconds, hasWaiting } = recording;
  // With waiting time beside running time, the first of those two is the running time. Otherwise it is all that is measured.
  let whole = wholeAmount;
  if (hasWaiting && time !== "running") whole = wholeWaitingSeconds + (time === "wall" ? wholeAmount : 0);
  const share = whole > 0 ? `, ${((100 * sampled) / (recording.event ? 1 : 1e9) / whole).toFixed(1)}% of the recording` : "";
  const options = [recording.filter, recording.time && `--time ${recording.time}`].filter(Boolean).join(" ");
  return [
    `${amountText(recording, sampled)}${kind} in ${counted(samples, "sample")}${share}`,
    recording.counterText,
    unseen > 0 && `${seconds(unseen)} s unseen`,
    otherTime && `${seconds(root.other)} s ${otherTime}`,
    waits.size > 1 && `waits are summed over ${waits.size} threads`,
    options && `exported with ${options}`,
  ].filter(Boolean).join("; ");
}

/**
 * Whether a thread seems to have waited for clearly longer than the chosen range lasts.
 * @param {Context} context
 */
function hasExcessWaiting({ recording, query, state }) {
  if (state.from === "" && state.to === "") return false;
  const length = 1e9 * ((state.to === "" ? recording.duration : +state.to) - +state.from);
  return [...query.waits.values()].some((waiting) => waiting > 1.01 * length);
}

/** @param {Context} context */
function notices(context) {
  const { recording, query, state, change } = context;
  /** @type {(Node | string)[][]} */
  const all = [];
  if (query.otherTime === "waiting" && query.root.other > 0) {
    const show = linkButton("Show waiting time", () => change({ time: "waiting" }));
    all.push(["The views measure running time, and this recording also has waiting time. ", show]);
  }
  if (hasExcessWaiting(context)) {
    const cause = "one sample can stand for several short waits nearby";
    all.push([`A thread has more waiting than this range is long, as ${cause}. Widen the range.`]);
  }
  for (const note of recording.eventNotes) all.push([`Note: ${note}.`]);
  // Its figure is of all that was exported.
  if (recording.libraryNote && filterKeys.every((key) => state[key] === "")) all.push([`${capitalised(recording.libraryNote)}.`]);
  if (recording.symbolWarning) all.push([`${recording.symbolWarning}. `, linkButton("Why", () => change({ view: "health" }))]);
  return all.map((parts) => element("p", {}, ...parts));
}

/** @param {Recording} recording */
function fillModuleList(recording) {
  const options = recording.modules.flatMap(({ name, chosen, excluded }, id) =>
    chosen && !excluded ? [new Option(name, String(id))] : [],
  );
  options.sort((left, right) => left.text.localeCompare(right.text));
  byId("module").replaceChildren(new Option(recording.hidesFrames ? "as exported" : "all", ""), ...options);
}

/**
 * Lists the processes, and the chosen one's threads, by falling time of the kind that is measured. The other filters play
 * no part, so that a list keeps its order while the reader goes through it.
 * @param {Context} context
 */
function fillTaskLists({ recording, query, state }) {
  const { sampleThreads, weights } = recording;
  // By thread and kind, as in `sampleThreads`.
  const sums = new Float64Array(2 * recording.threads.length);
  for (let index = 0; index < weights.length; index++) sums[sampleThreads[index]] += weights[index];
  /** @type {Map<number, number>} */
  const threadTimes = new Map();
  for (const thread of recording.threads.keys()) {
    const [running, waiting] = sums.subarray(2 * thread, 2 * thread + 2);
    const measured = (query.measures(false) ? running : 0) + (query.measures(true) ? waiting : 0);
    if (running + waiting > 0) threadTimes.set(thread, measured);
  }
  /** @type {Map<number, number>} */
  const processTimes = new Map();
  for (const [thread, time] of threadTimes) {
    const { process } = recording.threads[thread];
    processTimes.set(process, (processTimes.get(process) ?? 0) + time);
    if (state.process !== "" && process !== +state.process) threadTimes.delete(thread);
  }

  /** @type {(id: string, times: Map<number, number>, nameOf: (index: number) => string) => void} */
  const fill = (id, times, nameOf) => {
    byId(id).replaceChildren(new Option("all", ""));
    for (const [index, time] of [...times].sort((left, right) => right[1] - left[1])) {
      byId(id).append(new Option(`${nameOf(index)} (${amountText(recording, time)})`, String(index)));
    }
  };
  fill("process", processTimes, (process) => recording.processes[process]);
  fill("thread", threadTimes, (thread) => recording.threads[thread].name);
}
