// The top-down and bottom-up trees. Their keys follow the WAI-ARIA pattern for a tree.
"use strict";

/**
 * Whether a row is open, and the same for the rows below it, by function. These outlive the table, so a tree stays as the
 * reader left it. Until `isOpen` is set, a row is open if it is on the hottest path.
 * @typedef {{isOpen: ?boolean, below: Map<number, Fold>, key: string}} Fold
 *
 * A row that is on show. `isUnderMatch` is true if a row above it matches the search. `omitted` counts the siblings after
 * it that there is no room for.
 * @typedef {{branch: Branch, fold: Fold, parent: ?TreeItem, level: number, isHot: boolean, isUnderMatch: boolean,
 *   isOpen: boolean, omitted: number}} TreeItem
 */

const mostRowsOpenedBySearch = 1000;
const mostLevelsOpenedAtOnce = 200;
const deepestUnnumberedLevel = 12; // as in the text trees

class TreeView {
  /**
   * @param {Context} context
   * @param {Branch[]} roots
   * @param {number} hotLevels how far the hottest path is open at first
   */
  constructor(context, roots, hotLevels) {
    this.context = context;
    this.roots = roots;
    this.hotLevels = hotLevels;
    this.columns = [...timeColumns(context, ["total", "self", "external"]), ...nameColumns(context)];
    this.rootFold = this.findRootFold();
    this.container = element("div");
    this.draw();
  }

  // A search has folds of its own, so that clearing it brings back the tree as it was.
  findRootFold() {
    const { folds, state, search } = this.context;
    const name = search.isActive ? `${state.view} search` : state.view;
    const key = `${search.text}:`;
    const known = folds.get(name);
    /** @type {Fold} */
    const root = known?.key === key ? known : { isOpen: true, below: new Map(), key };
    folds.set(name, root);
    return root;
  }

  /**
   * @param {Fold} fold
   * @param {number} func
   */
  static foldBelow(fold, func) {
    const below = fold.below.get(func) ?? { isOpen: null, below: new Map(), key: `${fold.key}.${func}` };
    fold.below.set(func, below);
    return below;
  }

  /**
   * During a search, these are only the branches with a match in, above or below them.
   * @param {?TreeItem} parent
   * @param {(left: Row, right: Row) => number} compare
   * @returns {TreeItem[]}
   */
  childItems(parent, compare) {
    const { search, query } = this.context;
    const isUnderMatch = parent !== null && (parent.isUnderMatch || search.matches(parent.branch.func));
    const branches = (parent?.branch.children() ?? this.roots)
      .filter((branch) => !search.isActive || isUnderMatch || search.matches(branch.func) || branch.leadsToMatch(search))
      .sort(compare);
    const weightOf = (/** @type {Times} */ times) => (query.root.total > 0 ? times.total : times.other);
    const hottest = branches.reduce((best, branch) => (weightOf(branch) > weightOf(best) ? branch : best), branches[0]);
    return branches.slice(0, mostRows).map((branch, index) => ({
      branch,
      parent,
      isUnderMatch,
      fold: TreeView.foldBelow(parent?.fold ?? this.rootFold, branch.func),
      level: (parent?.level ?? 0) + 1,
      isHot: (parent?.isHot ?? true) && branch === hottest && weightOf(branch) > weightOf(query.root) / 20,
      isOpen: false,
      omitted: index === mostRows - 1 ? branches.length - mostRows : 0,
    }));
  }

  /** @param {(left: Row, right: Row) => number} compare */
  visibleItems(compare) {
    const { search } = this.context;
    const items = [];
    const pending = this.childItems(null, compare).reverse();
    for (let item = pending.pop(); item; item = pending.pop()) {
      items.push(item);
      const { branch, fold } = item;
      if (search.isActive) fold.isOpen ??= items.length < mostRowsOpenedBySearch && branch.leadsToMatch(search);
      item.isOpen = branch.hasChildren && (fold.isOpen ?? (item.isHot && item.level <= this.hotLevels));
      if (item.isOpen) pending.push(...this.childItems(item, compare).reverse());
    }
    return items;
  }

  draw() {
    const { headings, compare } = sorting(this.context, "treeSort", this.columns, "Total");
    const items = this.visibleItems(compare);
    const rows = items.flatMap((item) => {
      const row = this.rowOf(item);
      if (item.omitted === 0) return [row];
      const text = `${item.omitted} more at this level; search or sort to see them.`;
      return [row, element("tr", {}, element("td", { colSpan: this.columns.length, className: "remark" }, text))];
    });
    const table = grid("tree", headings, rows);
    table.role = "treegrid";
    // The style sheet narrows the indents so that the deepest row still has room for its name.
    table.style.setProperty("--deepest", String(items.reduce((deepest, item) => Math.max(deepest, item.level), 1)));
    replaceKeepingFocus(this.container, [...this.searchRemarks(items), table]);
  }

  /** @param {TreeItem[]} items */
  searchRemarks(items) {
    const { search } = this.context;
    if (!search.isActive) return [];
    if (items.length === 0) return [element("p", {}, "No function matches.")];
    const hasMore = items.some((item) => !item.isOpen && item.branch.leadsToMatch(search));
    const rest = hasMore ? " Closed rows hold more matches." : "";
    return [element("p", {}, `${searchSummary(this.context)} Enter in the search box goes to the first match.${rest}`)];
  }

  /** @param {TreeItem} item */
  rowOf(item) {
    const { branch, level, isOpen } = item;
    const row = functionRow(this.context, branch, this.columns);
    row.dataset.key = item.fold.key;
    row.ariaLevel = String(level);
    row.style.setProperty("--level", String(level));
    row.classList.toggle("found", this.context.search.matches(branch.func));
    if (branch.hasChildren) row.ariaExpanded = String(isOpen);

    const twisty = element("span", { className: "twisty", ariaHidden: "true" }, !branch.hasChildren ? "" : isOpen ? "▾" : "▸");
    const number = level > deepestUnnumberedLevel ? [element("span", { className: "level", title: "Depth" }, String(level))] : [];
    const tag = branch.isCallee ? "external" : branch.isRecursive ? "recursive" : "";
    const label = /** @type {HTMLElement} */ (row.querySelector(".label"));
    label.before(element("span", { className: "indent" }), twisty, ...number);
    if (tag) label.after(element("span", { className: "tag" }, tag));

    row.addEventListener("keydown", (event) => this.onKey(item, event));
    if (!branch.hasChildren) return row;
    // A click on the row selects it, and never closes it. Only the triangle does that.
    row.addEventListener("click", () => isOpen || this.openWithOnlyChildren(item));
    twisty.addEventListener("click", (event) => {
      event.stopPropagation();
      if (isOpen) this.setOpen(item, false);
      else this.openWithOnlyChildren(item);
    });
    return row;
  }

  /**
   * @param {TreeItem} item
   * @param {KeyboardEvent} event
   */
  onKey(item, event) {
    if (hasModifier(event) || (event.key !== "ArrowRight" && event.key !== "ArrowLeft")) return;
    event.preventDefault();
    const opens = event.key === "ArrowRight";
    if (item.branch.hasChildren && item.isOpen !== opens) return this.setOpen(item, opens);
    const next = opens
      ? item.isOpen && this.container.querySelector(`[data-key^="${CSS.escape(item.fold.key)}."]`)
      : item.parent && this.container.querySelector(`[data-key="${CSS.escape(item.parent.fold.key)}"]`);
    if (next instanceof HTMLElement) next.focus();
  }

  /**
   * @param {TreeItem} item
   * @param {boolean} isOpen
   */
  setOpen(item, isOpen) {
    item.fold.isOpen = isOpen;
    this.draw();
  }

  /** @param {TreeItem} item */
  openWithOnlyChildren(item) {
    let { branch, fold } = item;
    for (let levels = 0; levels < mostLevelsOpenedAtOnce; levels++) {
      const children = branch.children();
      if (children.length !== 1) break;
      [branch] = children;
      fold = TreeView.foldBelow(fold, branch.func);
      fold.isOpen ??= true;
    }
    this.setOpen(item, true);
  }
}

/** @param {Context} context */
function topDownView(context) {
  return [new TreeView(context, topDownBranches(context.query), mostLevelsOpenedAtOnce).container];
}

/** @param {Context} context */
function bottomUpView(context) {
  const hotLevels = 3; // all the callers of the first function would push the second out of sight
  return [new TreeView(context, bottomUpBranches(context.query), hotLevels).container];
}
