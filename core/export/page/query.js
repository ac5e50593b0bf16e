// The filters and sums of core/query, for a page on which the reader changes the filters. Tests hold the two together.
"use strict";

/**
 * What is in the URL. An empty string is no choice.
 * @typedef {{view: string, module: string, process: string, thread: string, time: string, from: string, to: string,
 *   search: string, theme: string, zoom: string, select: string, sort: string}} State
 *
 * A function at one place in the merged tree. Times are in nanoseconds, of the kind chosen; `other` is of the other kind.
 * @typedef {{func: number, parent: ?Call, children: Map<number, Call>, isCallee: boolean, total: number, self: number,
 *   external: number, other: number}} Call
 * @typedef {{func: number, self: number, external: number, total: number, other: number}} Row
 */

// Stand-ins among the functions. The first function of every recording is "[excluded]".
const allCalls = -1;
const cutCallers = -2;
const kernelEntry = -3;
const excludedCode = 0;

class Query {
  /**
   * @param {Recording} recording
   * @param {State} state
   */
  constructor(recording, state) {
    this.recording = recording;
    this.hasModuleFilter = recording.hasModuleFilter || state.module !== "";
    this.chosen = recording.modules.map((module, id) => (state.module === "" ? module.chosen : id === +state.module));
    this.threads = recording.threads.map(
      (thread, id) =>
        (state.thread === "" || id === +state.thread) && (state.process === "" || thread.process === +state.process),
    );
    this.waiting = state.time === "waiting" ? 1 : 0;

    const { parents } = recording;
    /** Whether each node's stack passes through a chosen module. */
    this.passes = new Uint8Array(parents.length);
    for (let node = 2; node < parents.length; node++) {
      this.passes[node] = this.passes[parents[node]] | Number(this.chosen[this.moduleAt(node)]);
    }
    this.own = new Float64Array(parents.length);
    this.ownOther = new Float64Array(parents.length);
    this.samples = this.addSamples(state);
    this.below = this.own.slice();
    this.belowOther = this.ownOther.slice();
    for (let node = parents.length - 1; node >= 2; node--) {
      this.below[parents[node]] += this.below[node];
      this.belowOther[parents[node]] += this.belowOther[node];
    }
    this.root = this.mergeCalls();
    this.rows = this.sumFunctions();
  }

  /** @param {number} node */
  functionAt(node) {
    return this.recording.places[this.recording.nodePlaces[node]].function;
  }

  /** @param {number} node */
  moduleAt(node) {
    return this.recording.functions[this.functionAt(node)].module;
  }

  /** @param {State} state */
  addSamples(state) {
    const { times, weights, sampleThreads, sampleNodes } = this.recording;
    const from = Math.round(+state.from * 1e6);
    const to = state.to === "" ? Infinity : Math.round(+state.to * 1e6);
    let count = 0;
    for (let index = 0; index < times.length; index++) {
      const node = sampleNodes[index];
      const isWait = (sampleThreads[index] & 1) === 1;
      let weight = weights[index];
      if (isWait) {
        // A wait ends at its time, and is clipped to the range.
        if (state.from !== "") weight = Math.min(weight, 1000 * (times[index] - from));
        weight -= 1000 * Math.max(0, times[index] - to);
        if (weight <= 0) continue;
      } else if (times[index] < from || times[index] >= to) {
        continue;
      }
      if (!this.passes[node] || !this.threads[sampleThreads[index] >> 1]) continue;
      const isChosenKind = Number(isWait) === this.waiting;
      (isChosenKind ? this.own : this.ownOther)[node] += weight;
      count += Number(isChosenKind && (isWait || !this.recording.modules[this.moduleAt(node)].unseen));
    }
    return count;
  }

  /**
   * @param {?Call} parent
   * @param {number} func
   * @returns {Call}
   */
  static enter(parent, func, isCallee = false) {
    let call = parent?.children.get(func);
    if (!call) {
      call = { func, parent, children: new Map(), isCallee, total: 0, self: 0, external: 0, other: 0 };
      parent?.children.set(func, call);
    }
    return call;
  }

  mergeCalls() {
    const { parents, modules } = this.recording;
    const root = Query.enter(null, allCalls);
    const isCut = !this.hasModuleFilter && this.below[1] + this.belowOther[1] > 0;
    /** For each node: its innermost shown call, and the function that this called if the node itself is hidden. */
    const calls = [root, isCut ? Query.enter(root, cutCallers) : root];
    const callees = new Int32Array(parents.length);
    for (let node = 2; node < parents.length; node++) {
      calls.push(calls[parents[node]]);
      if (this.below[node] + this.belowOther[node] === 0) continue;
      const module = this.moduleAt(node);
      const isShown = this.chosen[module] && !modules[module].excluded;
      if (isShown) {
        calls[node] = Query.enter(calls[node], this.functionAt(node));
      } else if (callees[parents[node]] !== 0 || modules[module].excluded) {
        callees[node] = callees[parents[node]];
      } else {
        callees[node] = modules[module].kernel ? kernelEntry : this.functionAt(node);
      }
      if (this.own[node] + this.ownOther[node] === 0) continue;

      let call = calls[node].func < 0 ? Query.enter(calls[node], excludedCode) : calls[node];
      call[isShown ? "self" : "external"] += this.own[node];
      if (callees[node] !== 0) call = Query.enter(call, callees[node], true);
      call.total += this.own[node];
      call.other += this.ownOther[node];
    }
    walk(root, undefined, (call) => {
      if (!call.parent) return;
      call.parent.total += call.total;
      call.parent.other += call.other;
    });
    return root;
  }

  sumFunctions() {
    /** @type {Map<number, Row & {depth: number}>} */
    const rows = new Map();
    const enter = (/** @type {Call} */ call) => {
      if (call.func < 0 || call.isCallee) return;
      const row = rows.get(call.func) ?? { func: call.func, self: 0, external: 0, total: 0, other: 0, depth: 0 };
      rows.set(call.func, row);
      row.self += call.self;
      row.external += call.external;
      if (row.depth++ > 0) return; // recursion counts once
      row.total += call.total;
      row.other += call.other;
    };
    walk(this.root, enter, (call) => {
      const row = call.isCallee ? undefined : rows.get(call.func);
      if (row) row.depth--;
    });
    return /** @type {Row[]} */ ([...rows.values()]);
  }

  /**
   * The time of a function's calls by caller and by callee, each sample counting once for each.
   * @param {number} func
   */
  relatives(func) {
    /** @type {Map<number, number>[]} */
    const sums = [new Map(), new Map()];
    /** @type {Map<string, number>} */
    const open = new Map();
    const visit = (/** @type {number} */ step) => (/** @type {Call} */ call) => {
      if (!call.parent) return;
      [[call.func, call.parent.func], [call.parent.func, call.func]].forEach(([own, other], side) => {
        if (own !== func || other === allCalls) return;
        const depth = open.get(`${side} ${other}`) ?? 0;
        if (depth === 0) sums[side].set(other, (sums[side].get(other) ?? 0) + call.total);
        open.set(`${side} ${other}`, depth + step);
      });
    };
    walk(this.root, visit(1), visit(-1));
    return sums.map((sum) => [...sum].filter((entry) => entry[1] > 0).sort((left, right) => right[1] - left[1]));
  }

  /**
   * A function's Self and Total by file and line.
   * @param {number} func
   */
  lines(func) {
    const { parents, nodePlaces, places } = this.recording;
    /** @type {Map<string, Map<number, {self: number, total: number}>>} */
    const files = new Map();
    for (let node = 2; node < parents.length; node++) {
      const place = places[nodePlaces[node]];
      if (place.function !== func || this.below[node] === 0 || place.line === 0) continue;
      const lines = files.get(place.file) ?? new Map();
      const line = lines.get(place.line) ?? { self: 0, total: 0 };
      files.set(place.file, lines.set(place.line, line));
      let above = parents[node];
      while (above >= 2 && nodePlaces[above] !== nodePlaces[node]) above = parents[above];
      line.self += this.own[node];
      if (above < 2) line.total += this.below[node];
    }
    return files;
  }
}

/**
 * Visits a tree depth first, without recursion, as stacks can be very deep.
 * @param {Call} root
 * @param {((call: Call) => void) | undefined} enter
 * @param {(call: Call) => void} [leave]
 */
function walk(root, enter, leave) {
  enter?.(root);
  const path = [{ call: root, rest: root.children.values() }];
  while (path.length > 0) {
    const top = path[path.length - 1];
    const next = top.rest.next();
    if (next.done) {
      leave?.(top.call);
      path.pop();
    } else {
      enter?.(next.value);
      path.push({ call: next.value, rest: next.value.children.values() });
    }
  }
}
