// Runs the checks before a deletion on a list of plain objects.
import { cascadeOf } from '../../src/explain/cascade.ts';
import { kindKey, resourceName } from '../../src/model/objects.ts';
import { DeletionSet } from '../../src/rules/forecast/deletion-set.ts';
import { foresee } from '../../src/rules/forecast/foresee.ts';
import { finalizerUses } from '../../src/rules/forecast/inventory.ts';
import { safeOrder } from '../../src/rules/forecast/order.ts';
import { summaryOf } from '../../src/rules/shared/in-use.ts';
import { ObjectIndex } from '../../src/watch/object-index.ts';
import { memoryFacts } from './memory-facts.ts';

/** Deletes `roots` in a cluster that also has `others`, which may be nested lists. */
export async function foreseeIn(roots, others = [], options = {}) {
  const objects = [...new Set([...roots, ...others.flat()])];
  const facts = memoryFacts(objects, options);
  const types = facts.kinds().map((kind) => facts.typeOf(kind));
  const summaries = roots.map(summaryOf);
  const { deleted } = await cascadeOf(
    summaries.map((object) => ({ object, finalizers: object.finalizers, begins: true })),
    { index: ObjectIndex.of(objects), types, readOwner: async ({ uid }) => ({ metadata: { uid } }) },
  );
  const set = new DeletionSet(
    summaries,
    deleted.map(({ object }) => object),
    (kind) => resourceName(facts.typeOf(kind)),
  );
  const foreseen = await foresee(facts, set, Object.values(options.failing ?? {}));
  return { ...foreseen, order: safeOrder(facts, set, foreseen.hazards, { text: 'Delete', commands: [] }) };
}

/** For a row of a table. */
export const ifDeleted = (roots, others?, options?) => async () =>
  (await foreseeIn(roots, others, options)).findings;

export const usesIn = (objects, options?) =>
  finalizerUses(memoryFacts(objects.flat(), options), objects.flat().map(summaryOf));

export const ofKind = (objects, kind) => objects.find((object) => kindKey(object).split('.')[0] === kind);
