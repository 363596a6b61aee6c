// The tree as lazy nodes, so that only the children of expanded rows are computed.
import { createHash } from 'node:crypto';
import type { ObjectRef } from '../../model/objects.ts';
import type { Expansion, TreeRow } from '../../protocol/tree.ts';
import { printable } from '../../text/escape.ts';
import { count, shorten } from '../../text/format.ts';

const PAGE = 50;
/** About this much of a nested row's label shows in a sidebar of the default width. */
const VISIBLE_LENGTH = 24;
/** Of a name whose middle is left out, this much stays at its start, and before the first difference. */
const KEPT_LENGTH = 7;

export interface Node extends Omit<TreeRow, 'id' | 'description' | 'flags' | 'expanded' | 'children'> {
  /** Unique among the node's siblings. */
  key: string;
  /** VS Code redraws every row below one that changes, so an expanded row should not count seconds. */
  description?: string | ((expanded: boolean) => string | undefined);
  flags?: TreeRow['flags'];
  /** Whether it starts expanded. */
  open?: boolean;
  children?: Children;
  objects?: ObjectRef[];
}

/** The first `limit` nodes. `rest` counts the others, or is `true` for an unknown number of them. */
export type Children = (limit: number) => { nodes: Node[]; rest: number | true };

export function each<Item>(
  items: () => readonly Item[],
  toNode: (item: Item, siblings: number) => Node,
): Children {
  return (limit) => {
    const all = items();
    return {
      nodes: all.slice(0, limit).map((item) => toNode(item, all.length)),
      rest: Math.max(0, all.length - limit),
    };
  };
}

/** Like `each`, in the order of the objects' names. */
export function byNames<Item extends ObjectRef>(
  items: () => readonly Item[],
  toNode: (item: Item) => Node,
): Children {
  return (limit) => {
    const all = items();
    return { nodes: firstByName(all, limit).map(toNode), rest: Math.max(0, all.length - limit) };
  };
}

export function fromList(nodes: () => Node[]): Children {
  return each(nodes, (node) => node);
}

/** Gives an empty group one row that says so. Without it, the group would look broken. */
export function orElse(children: Children, placeholder: Omit<Node, 'key'>): Children {
  return (limit) => {
    const page = children(limit);
    return page.nodes.length > 0 ? page : { nodes: [{ key: 'none', ...placeholder }], rest: 0 };
  };
}

/** The parts of a description that apply, in their order. */
export function joinParts(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' · ');
}

export function toRows(nodes: Node[], expansion: Expansion, parent = ''): TreeRow[] {
  const shortNames = distinctNames(nodes);
  return withIds(nodes, parent).map(([id, node]) => {
    const { label, tooltip, icon, tone, flags = [], object, finalizer, finding, fix, kind } = node;
    const expanded = (expansion.expanded[id] ?? node.open) === true;
    const description =
      typeof node.description === 'function' ? node.description(expanded) : node.description;
    const row: TreeRow = {
      id,
      label: line(shortNames.get(label) ?? label),
      description: description && line(description),
      ...{ tooltip, icon, tone, flags, object, finalizer, finding, fix, kind },
    };
    if (!node.children) return row;
    row.expanded = expanded;
    if (!row.expanded) return row;
    const page = node.children(PAGE * (expansion.pages[id] ?? 1));
    row.children = toRows(page.nodes, expansion, id);
    if (page.rest !== 0) {
      const left = page.rest === true ? undefined : `${count(page.rest, 'row')} left`;
      row.children.push({
        id: `${id}/+`,
        label: 'Show more',
        description: left,
        icon: 'ellipsis',
        flags: ['more'],
      });
    }
    return row;
  });
}

/** Long names that start alike would all read the same, so the middle of what they share is left out. */
function distinctNames(nodes: Node[]): Map<string, string> {
  const names = nodes.flatMap(({ label, object }) => (label === object?.name ? label : []));
  const short = new Map<string, string>();
  for (const alike of Map.groupBy(new Set(names), (name) => name.slice(0, VISIBLE_LENGTH)).values()) {
    const [first = '', second] = alike;
    if (second === undefined) continue;
    let shared = VISIBLE_LENGTH;
    while (alike.every((name) => name[shared] === first[shared])) shared++;
    for (const name of alike)
      short.set(name, `${name.slice(0, KEPT_LENGTH)}…${name.slice(shared - KEPT_LENGTH)}`);
  }
  return short;
}

export function findNode(nodes: Node[], id: string, parent = ''): Node | undefined {
  for (const [own, node] of withIds(nodes, parent)) {
    if (own === id) return node;
    if (id.startsWith(`${own}/`)) return findNode(node.children?.(Infinity).nodes ?? [], id, own);
  }
  return undefined;
}

/** VS Code rejects all rows of a level if one id repeats, and a finalizer or a condition can be listed twice. */
function withIds(nodes: Node[], parent: string): [id: string, node: Node][] {
  const seen = new Map<string, number>();
  return nodes.map((node) => {
    const key = /^[\w.-]{1,64}$/.test(node.key)
      ? node.key
      : createHash('sha256').update(node.key).digest('base64url').slice(0, 16);
    const earlier = seen.get(key) ?? 0;
    seen.set(key, earlier + 1);
    return [`${parent}/${key}${earlier ? `~${earlier}` : ''}`, node];
  });
}

function line(text: string): string {
  return printable(shorten(text, 300));
}

export function byName(a: ObjectRef, b: ObjectRef): number {
  return compare(a.namespace, b.namespace) || compare(a.name, b.name) || compare(a.kind, b.kind);
}

/** The first `limit` objects by name, without sorting the tens of thousands behind them. */
export function firstByName<Item extends ObjectRef>(objects: readonly Item[], limit: number): Item[] {
  let best: Item[] = [];
  let last: Item | undefined;
  for (const object of objects) {
    if ((last && byName(object, last) >= 0) || best.push(object) < 2 * limit) continue;
    best = best.sort(byName).slice(0, limit);
    last = best.at(-1);
  }
  return best.sort(byName).slice(0, limit);
}

export function compare(a: string, b: string): number {
  return a < b ? -1 : a > b ? 1 : 0;
}
