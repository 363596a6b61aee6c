/** The first item for each key, in their order. */
export function uniqueBy<Item>(items: Iterable<Item>, keyOf: (item: Item, index: number) => unknown): Item[] {
  return [...Map.groupBy(items, keyOf).values()].flatMap((alike) => alike.slice(0, 1));
}
