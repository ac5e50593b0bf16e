"use strict";

// Each node's stack as the filters show it: what Selection::expand gives as a Path. That walks one stack from the inside
// out. This works out each node from its parent, so that its time is linear in the size of the tree.
class ShownPaths {
  /** @param {Query} query whose times have been added up; nodes with none are skipped */
  constructor(query) {
    const { parents } = query.recording;
    this.query = query;
    /** The shown steps, folded. */
    this.links = [makeLink(null, allCalls), makeLink(null, cutCallers)];
    /**
     * While a stack has had only library code since it entered a module, its last link is that entry. The first line of
     * the user's then replaces it, so these are the links from before the entry, by node.
     * @type {Map<number, Link>}
     */
    this.beforeLibraryEntry = new Map();
    // Among the hidden nodes since the last shown one; 0 is none. `kernelEntry` is the outermost with the strongest clue.
    this.firstHidden = new Uint32Array(parents.length);
    this.lastModuleEntry = new Uint32Array(parents.length);
    this.kernelEntry = new Uint32Array(parents.length);

    for (let node = firstNode; node < parents.length; node++) {
      this.links.push(this.links[parents[node]]);
      if (query.below[node] + query.belowOther[node] === 0) continue;
      if (query.shows(query.moduleAt(node))) this.addShown(node, parents[node]);
      else this.addHidden(node, parents[node]);
    }
  }

  /**
   * @param {number} node
   * @param {number} parent
   */
  addShown(node, parent) {
    const { query, links } = this;
    const { function: func, isLibrary } = query.placeAt(node);
    const entersModule = query.recording.functions[links[parent].func]?.module !== query.moduleAt(node);
    const base = entersModule ? links[parent] : this.beforeLibraryEntry.get(parent);
    if (entersModule || !isLibrary) links[node] = pushFolding(base ?? links[parent], func);
    if (isLibrary && base) this.beforeLibraryEntry.set(node, base);
  }

  /**
   * @param {number} node
   * @param {number} parent
   */
  addHidden(node, parent) {
    const { query, firstHidden, lastModuleEntry, kernelEntry } = this;
    const base = this.beforeLibraryEntry.get(parent);
    if (base) this.beforeLibraryEntry.set(node, base);
    for (const nodes of [firstHidden, lastModuleEntry, kernelEntry]) nodes[node] = nodes[parent];

    const module = query.moduleAt(node);
    const { excluded, kernel } = query.recording.modules[module];
    if (excluded) return;
    if (kernel) {
      const clueAt = (/** @type {number} */ at) => (at === 0 ? undefined : query.placeAt(at).kernelEntry?.clue) ?? -1;
      if (clueAt(node) > clueAt(kernelEntry[node])) kernelEntry[node] = node;
      return;
    }
    firstHidden[node] ||= node;
    if (lastModuleEntry[node] === 0 || query.moduleAt(lastModuleEntry[node]) !== module) lastModuleEntry[node] = node;
  }

  /**
   * What a hidden node's External time was spent in: the function that the last shown step called, and then the entry to
   * the innermost module, or the kind of entry if that is the kernel.
   * @param {number} node
   */
  calleesAt(node) {
    const { query } = this;
    const functionAt = (/** @type {number} */ at) => (at === 0 ? undefined : query.functionAt(at));
    const inKernel = this.kernelEntry[node] === 0 ? undefined : query.placeAt(this.kernelEntry[node]).kernelEntry?.func;
    const callees = new Set([functionAt(this.firstHidden[node]), inKernel ?? functionAt(this.lastModuleEntry[node])]);
    return [...callees].filter((func) => func !== undefined);
  }
}
