// Reads what html.cpp writes: a JSON description, the tree of stacks, then four columns of samples.
"use strict";

/**
 * @typedef {{count: number, mean: number, p50: number, p99: number, max: number}} Latency
 * @typedef {{name: string, label: string, module: number, isStandIn?: boolean, isUnnamed?: boolean,
 *   calls: ?number, calls_complete: ?boolean, latency_us: ?Latency, not_timed: ?string,
 *   histogram?: {from: number, to: number, calls: number}[]}} Func
 * A call's start and end are in seconds. Its thread is -1 if that was never sampled.
 * @typedef {{func: number, thread: number, start: number, end: number, microseconds: number}} SlowCall
 * @typedef {{name: string, colour: string, chosen: boolean, excluded: boolean, kernel: boolean, unseen: boolean,
 *   status: string, whyUnnamed: string, advice: string}} Module
 * @typedef {{file: string, doubt: string, lines: {line: number, text: string}[]}} Source
 * A line in a function. `isLibrary` is set if --just-my-code hides it. For `kernelEntry`, see core/query/kernel_entry.h.
 * @typedef {{function: number, file: string, line: number, isLibrary?: boolean,
 *   kernelEntry?: {func: number, clue: number}}} Place
 * `filter` and `time` are what the page was exported with. `hasWaiting` means waiting time beside running time.
 * Unless `event` is empty, the page counts that event wherever it would show time, and `wholeAmount` is not in seconds.
 * @typedef {{title: string, filter: string, time: string, event: string, counterText: string, eventNotes: string[],
 *   hasModuleFilter: boolean, hidesFrames: boolean,
 *   hasWaiting: boolean, hasSlowerThan: boolean, whyNoCalls: string, slowCalls: SlowCall[], duration: number,
 *   wholeAmount: number, wholeWaitingSeconds: number, health: string[], libraryNote: string, symbolWarning: string,
 *   modules: Module[], functions: Func[], places: Place[],
 *   threads: {name: string, process: number}[], processes: string[], sources: Source[]}} Description
 *
 * Node 0 is the root of whole stacks and node 1 that of cut ones; a parent comes before its children.
 * A sample's time is in microseconds and its weight in nanoseconds or events.
 * Its thread is doubled, plus 1 if it was waiting.
 * @typedef {Description & {parents: Uint32Array, nodePlaces: Uint32Array, times: Float64Array, weights: Float64Array,
 *   sampleThreads: Float64Array, sampleNodes: Float64Array}} Recording
 */

/**
 * @param {string} base64
 * @returns {Promise<Recording>}
 */
async function readRecording(base64) {
  const text = atob(base64);
  const packed = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
  const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let at = 0;
  const varint = () => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = bytes[at++];
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  const size = varint();
  /** @type {Description} */
  const description = JSON.parse(new TextDecoder().decode(bytes.subarray(at, (at += size))));

  const parents = new Uint32Array(varint());
  const nodePlaces = new Uint32Array(parents.length);
  for (let node = 2; node < parents.length; node++) {
    parents[node] = node - varint();
    nodePlaces[node] = varint();
  }

  const count = varint();
  /** @param {boolean} holdsDifferences */
  const column = (holdsDifferences) => {
    const values = new Float64Array(count);
    for (let index = 0, sum = 0; index < count; index++) {
      const value = varint();
      values[index] = holdsDifferences ? (sum += value % 2 === 1 ? -(value + 1) / 2 : value / 2) : value;
    }
    return values;
  };
  const [times, weights, sampleThreads, sampleNodes] = [true, true, false, false].map(column);
  return { ...description, parents, nodePlaces, times, weights, sampleThreads, sampleNodes };
}
