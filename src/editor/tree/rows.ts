import type { Expansion, TreeRow } from '../../protocol/tree.ts';
import type { Argument } from '../context.ts';

/** What VS Code holds for a row, and passes to its commands. It lasts as long as the row's id. */
export type Element = Argument & { row: string };

/** The rows that are shown for one source, and which of them the user has expanded. */
export class Rows {
  readonly source: string;
  readonly expansion: Expansion = { expanded: {}, pages: {} };
  private roots: TreeRow[] = [];
  private byId = new Map<string, { row: TreeRow; element: Element; look: string }>();

  constructor(source: string) {
    this.source = source;
  }

  get isEmpty(): boolean {
    return this.roots.length === 0;
  }

  row(id: string): TreeRow | undefined {
    return this.byId.get(id)?.row;
  }

  children(parent?: Element): Element[] {
    const rows = parent ? (this.row(parent.row)?.children ?? []) : this.roots;
    return rows.flatMap(({ id }) => this.byId.get(id)?.element ?? []);
  }

  parent({ row }: Element): Element | undefined {
    return this.byId.get(row.slice(0, row.lastIndexOf('/')))?.element;
  }

  /** The first child of this row and of each expanded row below it, parents before their children. */
  firstOfEachLevel(parent: Element): Element[] {
    const children = this.children(parent);
    return [...children.slice(0, 1), ...children.flatMap((child) => this.firstOfEachLevel(child))];
  }

  /** The row that replaces one that is gone: an object keeps its key when it moves to Stuck or into a group. */
  successor({ row }: Element): Element | undefined {
    const key = row.slice(row.lastIndexOf('/'));
    if (this.byId.has(row) || !/^\/(stuck|terminating)\//.test(row)) return undefined;
    return [...this.byId].find(
      ([id, { element }]) => element.object && id.startsWith('/stuck/') && id.endsWith(key),
    )?.[1].element;
  }

  /** Takes the engine's answer. Returns the topmost elements that must be drawn again, or `all`. */
  update(roots: TreeRow[]): Element[] | 'all' {
    const before = this.byId;
    const { expanded, pages } = this.expansion;
    const changed: Element[] = [];
    const visit = (row: TreeRow, covered: boolean): void => {
      const { id, object, finalizer, finding, fix, kind, flags } = row;
      const old = before.get(id);
      const many = flags.includes('removeFromMany');
      const fields = { source: this.source, row: id, object, finalizer, finding, fix, kind, many };
      const element = Object.assign(old?.element ?? {}, fields);
      // A finding's data can change without changing what is drawn.
      const look = JSON.stringify({ ...row, finding: undefined, children: outline(row.children) });
      this.byId.set(id, { row, element, look });
      // Whether a row starts expanded may depend on its siblings. After that, only the user changes it.
      if (row.expanded !== undefined) expanded[id] ??= row.expanded;
      const differs = !covered && old?.look !== look;
      if (differs) changed.push(element);
      for (const child of row.children ?? []) visit(child, covered || differs);
    };
    this.byId = new Map();
    const reshaped = outline(roots) !== outline(this.roots);
    this.roots = roots;
    for (const row of roots) visit(row, reshaped);
    for (const id of before.keys()) {
      if (this.byId.has(id)) continue;
      Reflect.deleteProperty(expanded, id);
      Reflect.deleteProperty(pages, id);
    }
    return reshaped ? 'all' : changed;
  }
}

/** VS Code would keep a leaf collapsed when it gains children, so that counts as a new item. */
export function itemId({ id, expanded }: TreeRow): string {
  return expanded === undefined ? id : `${id}/`;
}

function outline(rows: TreeRow[] | undefined): string | undefined {
  return rows?.map(itemId).join(' ');
}
