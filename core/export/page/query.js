// The filters and sums of core/query, for a page on which the reader changes the filters. A test holds the two together
// on random profiles.
"use strict";

/**
 * An empty string is no choice. Modules, processes and threads are given by number, and the range in seconds.
 * @typedef {{module: string, process: string, thread: string, time: string, from: string, to: string}} Filters
 *
 * In nanoseconds, of the kind chosen. `other` is the total of the kind that is shown beside it.
 * @typedef {{total: number, self: number, external: number, other: number}} Times
 * @typedef {Times & {func: number}} Row
 * A function at one place in the merged tree. A callee is hidden code in which External time was spent.
 * @typedef {Row & {parent: ?Call, children: Map<number, Call>, isCallee: boolean, isRecursive: boolean}} Call
 * The time of the samples that have one stack, as it is shown.
 * @typedef {Times & {link: Link}} Leaf
 */

// Stand-ins among the functions. The first function of every recording is "[excluded]".
const allCalls = -1;
const cutCallers = -2;
const excludedCode = 0;
const cutCallersLabel = "[truncated]";

const wholeRoot = 0;
const cutRoot = 1;
const firstNode = 2;

class Query {
  /**
   * @param {Recording} recording
   * @param {Filters} filters
   */
  constructor(recording, filters) {
    this.recording = recording;
    this.hasModuleFilter = recording.hasModuleFilter || filters.module !== "";
    this.hidesFrames = recording.hidesFrames || filters.module !== "";
    this.chosen = recording.modules.map((module, id) => module.chosen && (filters.module === "" || id === +filters.module));
    this.threads = recording.threads.map(
      (thread, id) =>
        (filters.thread === "" || id === +filters.thread) && (filters.process === "" || thread.process === +filters.process),
    );
    /** "running", "waiting", or "wall" for their sum. */
    this.time = recording.time || (recording.hasWaiting && filters.time) || "running";
    /** The kind of time that is shown beside that, if any. */
    this.otherTime = !recording.hasWaiting || this.time === "wall" ? "" : this.time === "running" ? "waiting" : "running";

    const { parents } = recording;
    /** Whether each node's stack passes through a chosen module. */
    this.passes = new Uint8Array(parents.length);
    for (let node = firstNode; node < parents.length; node++) {
      this.passes[node] = this.passes[parents[node]] | Number(this.chosen[this.moduleAt(node)]);
    }

    this.samples = 0;
    /** The part of the measured time that no sample saw. */
    this.unseen = 0;
    /** The waiting time of each thread that has any. @type {Map<number, number>} */
    this.waits = new Map();
    this.own = new Float64Array(parents.length);
    this.ownOther = new Float64Array(parents.length);
    this.addSamples(filters);
    this.below = this.own.slice();
    this.belowOther = this.ownOther.slice();
    for (let node = parents.length - 1; node >= firstNode; node--) {
      this.below[parents[node]] += this.below[node];
      this.belowOther[parents[node]] += this.belowOther[node];
    }

    /** @type {Leaf[]} */
    this.leaves = [];
    this.root = this.mergeCalls();
    this.rows = this.sumFunctions();
  }

  /** @param {number} node */
  placeAt(node) {
    return this.recording.places[this.recording.nodePlaces[node]];
  }

  /** @param {number} node */
  functionAt(node) {
    return this.placeAt(node).function;
  }

  /** @param {number} node */
  moduleAt(node) {
    return this.recording.functions[this.functionAt(node)].module;
  }

  /** @param {number} module */
  shows(module) {
    return this.chosen[module] && !this.recording.modules[module].excluded;
  }

  /** @param {boolean} isWait */
  measures(isWait) {
    return this.time === "wall" || isWait === (this.time === "waiting");
  }

  /** @param {Filters} filters */
  addSamples(filters) {
    const { times, weights, sampleThreads, sampleNodes, modules } = this.recording;
    const from = filters.from === "" ? -Infinity : Math.round(+filters.from * 1e6);
    const to = filters.to === "" ? Infinity : Math.round(+filters.to * 1e6);
    for (let index = 0; index < times.length; index++) {
      const node = sampleNodes[index];
      const thread = sampleThreads[index] >> 1;
      if (!this.passes[node] || !this.threads[thread]) continue;
      const isWait = (sampleThreads[index] & 1) === 1;
      let weight = weights[index];
      if (isWait) {
        // A wait ends at its time, and is clipped to the range.
        weight = Math.min(weight, 1000 * (times[index] - from)) - 1000 * Math.max(0, times[index] - to);
        if (weight <= 0 && (filters.from !== "" || filters.to !== "")) continue;
        this.waits.set(thread, (this.waits.get(thread) ?? 0) + weight);
      } else if (times[index] < from || times[index] >= to) {
        continue;
      }
      if (!this.measures(isWait)) {
        this.ownOther[node] += weight;
        continue;
      }
      this.own[node] += weight;
      if (!isWait && modules[this.moduleAt(node)].unseen) this.unseen += weight;
      else this.samples++;
    }
  }

  mergeCalls() {
    const root = enterCall(null, allCalls);
    const paths = new ShownPaths(this);
    paths.links[wholeRoot].call = root;
    // With a module filter, the tree starts at the module's entry points, and lacks nothing if their callers were cut.
    if (this.hasModuleFilter) paths.links[cutRoot].call = root;

    for (let node = firstNode; node < this.own.length; node++) {
      const [total, other] = [this.own[node], this.ownOther[node]];
      if (total + other === 0) continue;
      const isShown = this.shows(this.moduleAt(node));
      const link = paths.links[node].caller ? paths.links[node] : makeLink(paths.links[node], excludedCode);
      const leaf = { link, total, other, self: isShown ? total : 0, external: isShown ? 0 : total };
      this.leaves.push(leaf);
      addLeaf(root, leaf, paths.calleesAt(node));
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
      const row = rows.get(call.func) ?? { ...emptyRow(call.func), depth: 0 };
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
   * Adds up the time below the nodes by their keys, largest first. A sample counts once for each key on its stack.
   * @template Key
   * @param {(node: number) => Key | undefined} keyOf
   */
  sumByKey(keyOf) {
    const { parents } = this.recording;
    /** @type {(Key | undefined)[]} */
    const keys = new Array(parents.length);
    /** @type {Map<Key, number>} */
    const sums = new Map();
    for (let node = firstNode; node < parents.length; node++) {
      const key = (keys[node] = this.below[node] > 0 ? keyOf(node) : undefined);
      if (key === undefined) continue;
      let above = parents[node];
      while (above >= firstNode && keys[above] !== key) above = parents[above];
      if (above < firstNode) sums.set(key, (sums.get(key) ?? 0) + this.below[node]);
    }
    return [...sums].sort((left, right) => right[1] - left[1]);
  }

  /**
   * Whether the details pass over a node: it is excluded, or is library code past the entry to its module.
   * @param {number} node
   */
  isPassedOver(node) {
    const parent = this.recording.parents[node];
    if (this.recording.modules[this.moduleAt(node)].excluded) return true;
    return this.placeAt(node).isLibrary === true && parent >= firstNode && this.moduleAt(parent) === this.moduleAt(node);
  }

  /**
   * The time of a function's calls by caller and by callee, also in the modules that the module filter hides.
   * @param {number} func
   */
  relatives(func) {
    const { parents } = this.recording;
    /** @param {number} node */
    const callerOf = (node) => {
      let above = parents[node];
      while (above >= firstNode && this.isPassedOver(above)) above = parents[above];
      return above >= firstNode ? this.functionAt(above) : above === cutRoot ? cutCallers : undefined;
    };
    return {
      callers: this.sumByKey((node) => (this.functionAt(node) === func ? callerOf(node) : undefined)),
      callees: this.sumByKey((node) => (!this.isPassedOver(node) && callerOf(node) === func ? this.functionAt(node) : undefined)),
    };
  }

  /**
   * A function's Total by file and line.
   * @param {number} func
   */
  lines(func) {
    const { nodePlaces, places } = this.recording;
    /** @type {Map<string, Map<number, number>>} */
    const files = new Map();
    for (const [place, total] of this.sumByKey((node) => (this.functionAt(node) === func ? nodePlaces[node] : undefined))) {
      const { file, line } = places[place];
      if (line > 0) files.set(file, (files.get(file) ?? new Map()).set(line, total));
    }
    return files;
  }
}

/**
 * @param {number} func
 * @returns {Row}
 */
function emptyRow(func) {
  return { func, total: 0, self: 0, external: 0, other: 0 };
}

/**
 * The parent's child for that function, which is made if it is new.
 * @param {?Call} parent
 * @param {number} func
 * @returns {Call}
 */
function enterCall(parent, func, isCallee = false) {
  let call = parent?.children.get(func);
  if (!call) {
    call = { func, total: 0, self: 0, external: 0, other: 0, parent, children: new Map(), isCallee, isRecursive: false };
    parent?.children.set(func, call);
  }
  return call;
}

/**
 * Adds a stack's time to the end of its path in the tree. The totals of the calls above are summed later.
 * @param {Call} root
 * @param {Leaf} leaf
 * @param {number[]} callees
 */
function addLeaf(root, leaf, callees) {
  const unplaced = [];
  /** @type {?Link} */
  let link = leaf.link;
  for (; link && !link.call; link = link.caller) unplaced.push(link);
  let call = link?.call ?? root;
  for (const next of unplaced.reverse()) {
    call = next.call = enterCall(call, next.func);
    call.isRecursive ||= next.isRecursive;
  }
  call.self += leaf.self;
  call.external += leaf.external;
  for (const callee of callees) call = enterCall(call, callee, true);
  call.total += leaf.total;
  call.other += leaf.other;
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
