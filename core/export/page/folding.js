// Folds recursion as core/query/call_tree.cpp does: a run of calls that repeats at once, as in f;f or f;g;f;g, is kept once.
"use strict";

/**
 * A folded stack, as its innermost function and the rest. Stacks share their callers' links, so a link never changes,
 * except that `call` remembers its place in the merged tree. The outermost link is one of the stand-ins.
 * @typedef {{func: number, caller: ?Link, isRecursive: boolean, call: ?Call}} Link
 */

const longestFoldedCycle = 32; // as in core/query/short_recursions.h

/**
 * @param {?Link} caller
 * @param {number} func
 * @returns {Link}
 */
function makeLink(caller, func, isRecursive = false) {
  return { func, caller, isRecursive, call: null };
}

/**
 * The stack after `caller` has called a function.
 * @param {Link} caller
 * @param {number} func
 * @returns {Link}
 */
function pushFolding(caller, func) {
  const pushed = makeLink(caller, func);
  for (let length = 1, earlier = caller; length <= longestFoldedCycle && earlier.caller; length++) {
    const cycle = earlier.func === func ? repeatedRun(earlier, pushed, length) : null;
    if (cycle) return markRecursive(cycle);
    earlier = earlier.caller;
  }
  return pushed;
}

/**
 * The run of links that ends at `first`, outermost first, if the run that ends at `second` has the same functions.
 * @param {?Link} first
 * @param {?Link} second
 * @param {number} length
 */
function repeatedRun(first, second, length) {
  const run = [];
  for (; run.length < length; first = first.caller, second = second.caller) {
    if (!first || !second || first.func !== second.func) return null;
    run.unshift(first);
  }
  return run;
}

/**
 * The stack that ends with this cycle, with the cycle's first link marked.
 * @param {Link[]} cycle
 */
function markRecursive(cycle) {
  if (cycle[0].isRecursive) return cycle[cycle.length - 1];
  let copy = makeLink(cycle[0].caller, cycle[0].func, true);
  for (const link of cycle.slice(1)) copy = makeLink(copy, link.func, link.isRecursive);
  return copy;
}
