"use strict";

// What the search box finds in a query's whole tree, whichever part of that is drawn.
class Search {
  /**
   * @param {Query} query
   * @param {string} text
   */
  constructor(query, text) {
    const wanted = text.trim().toLowerCase();
    this.text = wanted;
    this.isActive = wanted !== "";
    // Any part of a label matches. A full name has parameter types that the views do not show, so it must match whole.
    this.functions = query.recording.functions.map(
      ({ label, name }) => this.isActive && (label.toLowerCase().includes(wanted) || name.toLowerCase() === wanted),
    );
    /** The time of the stacks that have a match. */
    this.total = 0;
    /** The calls that have a match somewhere below them. @type {Set<Call>} */
    this.callsAboveMatches = new Set();
    /** @type {Map<Link, boolean>} */
    this.knownLinks = new Map();
    if (!this.isActive) return;

    let openMatches = 0;
    const enter = (/** @type {Call} */ call) => {
      if (this.matches(call.func) && openMatches++ === 0) this.total += call.total;
    };
    walk(query.root, enter, (call) => {
      if (this.matches(call.func)) openMatches--;
      if (call.parent && (this.matches(call.func) || this.callsAboveMatches.has(call))) this.callsAboveMatches.add(call.parent);
    });
  }

  /** @param {number} func */
  matches(func) {
    return func === cutCallers ? this.isActive && cutCallersLabel.includes(this.text) : this.functions[func] === true;
  }

  /**
   * Whether a link or any of its callers matches.
   * @param {Link} innermost
   */
  isOnStack(innermost) {
    const unknown = [];
    /** @type {?Link} */
    let link = innermost;
    for (; link && !this.knownLinks.has(link); link = link.caller) unknown.push(link);
    let isFound = link !== null && this.knownLinks.get(link) === true;
    for (const next of unknown.reverse()) this.knownLinks.set(next, (isFound ||= this.matches(next.func)));
    return isFound;
  }
}
