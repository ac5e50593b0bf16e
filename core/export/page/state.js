// Keeps what the reader has chosen in the URL and the browser's history, so that Back returns to the view before.
"use strict";

/**
 * An empty string is no choice. `select` is a function's number. See flame_view.js for `zoom`, and tables.js for the sorts.
 * @typedef {Filters & {view: string, search: string, theme: string, zoom: string, select: string, sort: string,
 *   treeSort: string}} State
 */

const filterKeys = /** @type {const} */ (["module", "process", "thread", "time", "from", "to"]);
const stateKeys = /** @type {const} */ ([...filterKeys, "view", "search", "theme", "zoom", "select", "sort", "treeSort"]);

/** @returns {State} */
function stateInUrl() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = /** @type {State} */ (Object.fromEntries(stateKeys.map((key) => [key, given.get(key) ?? ""])));
  if (!["waiting", "wall"].includes(state.time)) state.time = "";
  if (!Number.isFinite(+state.from)) state.from = "";
  if (!Number.isFinite(+state.to)) state.to = "";
  return state;
}

class StateHistory {
  /** @param {(changed: Set<keyof State>) => void} onChange */
  constructor(onChange) {
    this.state = stateInUrl();
    this.onChange = onChange;
    /** Whether the last change was a keystroke in the search box. */
    this.isTyping = false;
    this.write("replaceState");
    addEventListener("popstate", (event) => {
      // The theme is no part of a view, so Back leaves it alone. An entry with no state is a URL that was typed.
      const changed = this.assign({ ...stateInUrl(), ...(event.state ? { theme: this.state.theme } : {}) });
      this.isTyping = false;
      this.write("replaceState");
      this.onChange(changed);
    });
  }

  /** @param {Partial<State>} changes */
  change(changes) {
    const changed = this.assign(changes);
    if (changed.size === 0) return;
    const isOnly = (/** @type {keyof State} */ key) => changed.size === 1 && changed.has(key);
    // All the keystrokes of one search are one step.
    this.write(isOnly("theme") || (isOnly("search") && this.isTyping) ? "replaceState" : "pushState");
    this.isTyping = isOnly("search");
    this.onChange(changed);
  }

  /**
   * Returns the keys whose values differ.
   * @param {Partial<State>} changes
   */
  assign(changes) {
    const changed = new Set(stateKeys.filter((key) => key in changes && changes[key] !== this.state[key]));
    Object.assign(this.state, changes);
    return changed;
  }

  /** @param {"pushState" | "replaceState"} method */
  write(method) {
    const chosen = Object.entries(this.state).filter(([, value]) => value !== "");
    history[method]({}, "", `#${new URLSearchParams(chosen)}`);
  }
}
