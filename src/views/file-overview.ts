// The objects that the page of a recording or a dump lists.
import { groupOf, isCustomGroup, kindKey, toRef, type ObjectRef } from '../model/objects.ts';
import { uniqueBy } from '../model/unique.ts';
import type { Overview, OverviewList, OverviewRow } from '../protocol/tree.ts';
import { deletionText } from '../text/deletion-text.ts';
import { count, shorten } from '../text/format.ts';
import type { TerminatingObject, TreeSnapshot } from './tree/snapshot.ts';

/** For each of stuck, not ready, with warnings and terminating, so that none pushes out the next. */
const MAX_PER_STATE = 10;
const MAX_OTHERS = 8;
const MAX_MESSAGE_LENGTH = 160;
/** What installs a program, and seldom is what somebody recorded it for. */
const SETUP_KINDS =
  /^ServiceAccount$|\.(rbac\.authorization|apiextensions|apiregistration|flowcontrol\.apiserver|coordination)\.k8s\.io$/;

export function overview(snapshot: TreeSnapshot): Overview {
  const { source, now } = snapshot;
  const deleting =
    (state: OverviewRow['state']) =>
    (object: TerminatingObject): OverviewRow =>
      rowOf(object, state, deletionText(object.deletion, now, source.settings, snapshot));
  const states = [
    snapshot.stuck.map(deleting('stuck')),
    snapshot.notReady.map((object) =>
      rowOf(
        object,
        'warning',
        `not ready for ${snapshot.since(object.notReady.since)}: ${object.notReady.state}`,
      ),
    ),
    warningRows(snapshot),
    snapshot.terminating.map(deleting('plain')),
  ];
  const notable = uniqueBy(states.flat(), ({ object }) => nameOf(object));
  const firstRows = new Set(notable);
  const shown = states.flatMap((rows) => rows.filter((row) => firstRows.has(row)).slice(0, MAX_PER_STATE));
  return {
    notable: { rows: shown, more: notable.length - shown.length },
    others: otherObjects(snapshot, new Set(notable.map(({ object }) => nameOf(object)))),
  };
}

/** The newest object of a name comes first. */
function warningRows({ source }: TreeSnapshot): OverviewRow[] {
  const warnings = source.warnings().filter(({ severity }) => severity !== 'hint');
  const idOf = ({ object }: OverviewRow): number => source.history.object(object.uid)?.id ?? 0;
  return [...Map.groupBy(warnings, ({ object }) => object?.uid).values()]
    .flatMap(([first, ...others]) => {
      if (!first?.object) return [];
      const more = others.length > 0 ? `, and ${count(others.length, 'more warning')}` : '';
      const row = rowOf(first.object, 'warning', shorten(first.message, MAX_MESSAGE_LENGTH) + more);
      return { row, id: idOf(row) };
    })
    .sort((a, b) => b.id - a.id)
    .map(({ row }) => row);
}

/** Custom resources come first, and what changed last. */
function otherObjects(snapshot: TreeSnapshot, listed: Set<string>): OverviewList {
  const ranked = uniqueBy(snapshot.source.history.objects({}), nameOf)
    .filter((object) => !listed.has(nameOf(object)))
    .map((object) => ({
      object,
      rank: isCustomGroup(groupOf(object.apiVersion)) ? 0 : SETUP_KINDS.test(kindKey(object)) ? 2 : 1,
    }))
    .sort((a, b) => a.rank - b.rank || (b.object.head ?? 0) - (a.object.head ?? 0));
  const hasOnlySetup = listed.size === 0 && ranked[0]?.rank === 2;
  const rows = ranked
    .filter(({ rank }) => rank < 2 || hasOnlySetup)
    .slice(0, MAX_OTHERS)
    .map(({ object }) =>
      rowOf(
        object,
        'plain',
        object.deleted === null ? '' : `deleted ${snapshot.since(object.deleted)} before the end`,
      ),
    );
  return { rows, more: ranked.length - rows.length };
}

function rowOf(object: ObjectRef, state: OverviewRow['state'], description: string): OverviewRow {
  return { object: toRef(object), state, description };
}

/** A name that was used again counts once. */
function nameOf(object: ObjectRef): string {
  return `${kindKey(object)} ${object.namespace} ${object.name}`;
}
