// The two trees of a query. A bottom-up tree can be far larger than the profile, so a branch's children are worked out
// only when they are asked for.
"use strict";

/**
 * `leadsToMatch` is about the branches below it, not the branch itself.
 * @typedef {Row & {isCallee: boolean, isRecursive: boolean, hasChildren: boolean, children: () => Branch[],
 *   leadsToMatch: (search: Search) => boolean}} Branch
 */

/**
 * @param {Call} caller
 * @returns {Branch[]}
 */
function calleeBranches(caller) {
  return [...caller.children.values()].map((call) => ({
    ...call,
    hasChildren: call.children.size > 0,
    children: () => calleeBranches(call),
    leadsToMatch: (search) => search.callsAboveMatches.has(call),
  }));
}

/**
 * Groups stacks by the function that each has reached on its way outward.
 * @param {{at: Link, leaf: Leaf}[]} trails
 * @returns {Branch[]}
 */
function callerBranches(trails) {
  /** @type {Map<number, Row & {isRecursive: boolean, callers: typeof trails}>} */
  const groups = new Map();
  for (const { at, leaf } of trails) {
    const group = groups.get(at.func) ?? { ...emptyRow(at.func), isRecursive: false, callers: [] };
    groups.set(at.func, group);
    group.total += leaf.total;
    group.other += leaf.other;
    group.isRecursive ||= at.isRecursive;
    if (at === leaf.link) {
      group.self += leaf.self;
      group.external += leaf.external;
    }
    if (at.caller && at.caller.func !== allCalls) group.callers.push({ at: at.caller, leaf });
  }
  return [...groups.values()].map(({ callers, ...row }) => ({
    ...row,
    isCallee: false,
    hasChildren: callers.length > 0,
    children: () => callerBranches(callers),
    leadsToMatch: (search) => callers.some(({ at }) => search.isOnStack(at)),
  }));
}

/** @param {Query} query */
function topDownBranches(query) {
  return calleeBranches(query.root);
}

/** @param {Query} query */
function bottomUpBranches(query) {
  return callerBranches(query.leaves.map((leaf) => ({ at: leaf.link, leaf })));
}
