import { listKey } from '../../model/diff.ts';
import type { Finding } from '../../model/findings.ts';
import { at, fieldName, isList, isRecord, listAt, textAt, type Path } from '../../model/json.ts';
import type { KubeObject } from '../../model/objects.ts';
import { fieldOwners, mayBeController } from '../../model/ownership.ts';
import { listNames } from '../../text/format.ts';
import { isSameProgram } from '../controller/managers.ts';
import { distinctiveWords } from '../controller/names.ts';
import type { Rule } from '../rule.ts';
import { isBuiltInWriter, repeatFinding } from '../shared/repeated-writes.ts';
import type { SlowRepeatsInput } from '../warning-inputs.ts';

const ID = 'status-erased';

export const statusErased: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['hint'],
  lasts: 'while-repeating',
  summary: 'One writer dropped what another had put in the status.',
  explanation: [
    "A controller's write dropped a condition, or an entry of another list in the status, that a different controller had added. Usually the writer built the list from scratch, or sent a merge patch, which replaces a whole list.",
    "It is a warning if the write left only the writer's own entries in the list. Otherwise it is a hint, because a controller may remove one entry on purpose. It is also a hint for the first status that the writer writes, which may be a hand-over, if the writer is a person, or if the two names look like parts of one product.",
    'Linger does not report a writer that removes its own entry, or two writers with the same field manager name. If a write only removes an entry, only `linger run` or an audit log names its writer.',
  ],
  fix: 'Change only your own entries: use `meta.SetStatusCondition` on the list that you read, with an optimistic lock, or use server-side apply on a list with `+listType=map`.',
  warnings: { slowRepeats: check },
};

function check(input: SlowRepeatsInput): Finding[] {
  const { before, object, bothFull, writer } = input.change;
  const { manager } = writer;
  if (!bothFull || manager === undefined || isBuiltInWriter(object, manager)) return [];
  return changedLists(before.status, object.status, ['status']).flatMap((path) =>
    checkList(input, path, manager),
  );
}

function changedLists(was: unknown, is: unknown, path: Path): Path[] {
  if (was === is) return [];
  if (isList(was)) return [path];
  return isRecord(was)
    ? Object.keys(was).flatMap((key) => changedLists(was[key], at(is, key), [...path, key]))
    : [];
}

function checkList(
  { change: { before, object }, writesTo }: SlowRepeatsInput,
  path: Path,
  manager: string,
): Finding[] {
  const [was, is] = [listAt(before, ...path), listAt(object, ...path)];
  const key = listKey(was, is);
  if (key === undefined) return [];
  const field = fieldName(path);
  const nameOf = (item: unknown): string => textAt(item, key) ?? '';
  const kept = new Map(is.map((item) => [nameOf(item), item]));
  const entries = [...was.entries()].map(([index, item]) => ({ index, item, name: nameOf(item) }));
  if (entries.every(({ name }) => kept.has(name))) return [];

  const authorOf = ({ index, name }: (typeof entries)[number]): string | undefined => {
    const owners = fieldOwners(before, [...path, index, key]);
    if (owners.some((owner) => owner.manager === manager)) return manager;
    if (owners.some(({ fieldsV1 }) => hasItemClaims(fieldsV1, path))) return owners[0]?.manager;
    // The last writer of an atomic list owns all of it, whoever added each entry.
    const added = writesTo(`${field}[${name}]`).findLast(({ from }) => from === '');
    const isReplaced = !entries.some((entry) => kept.has(entry.name)) && !writesStatus(before, manager);
    return added ? added.manager : isReplaced ? owners[0]?.manager : undefined;
  };
  const foreign = entries.flatMap((entry) => {
    const author = authorOf(entry);
    return author && mayBeController(author) && !isSameProgram(author, manager) ? { ...entry, author } : [];
  });
  const dropped = foreign.filter(({ name }) => !kept.has(name));
  const [first] = dropped;
  if (!first) return [];

  // In a list with one entry, another entry shows as a change of its key.
  const wasRemoved = (name: string): boolean =>
    writesTo(`${field}[${name}]`).some(({ to }) => to === '') ||
    writesTo(`${field}[0].${key}`).some(({ from }) => from === JSON.stringify(name));
  // A writer's first status may be a hand-over, or come from an operator with a new name.
  const wroteBefore =
    writesStatus(before, manager) ||
    [...kept.keys()].some((name) => wasRemoved(name) || entries.some((entry) => entry.name === name));
  const isAgain =
    writesTo(`${field}[${first.name}]`).filter((write) => write.to === '' && write.manager === manager)
      .length > 1;
  const isSure =
    dropped.length === foreign.length &&
    is.length > 0 &&
    (wroteBefore || isAgain) &&
    mayBeController(manager) &&
    !startWithSameProduct(first.author, manager);
  const what = path.at(-1) === 'conditions' ? 'condition' : `${field} entry`;
  return [
    repeatFinding(object, {
      rule: ID,
      severity: isSure ? 'warning' : 'hint',
      confidence: isSure ? 'likely' : 'possible',
      message: `${what} ${listNames(dropped.map(({ name }) => name))} of "${first.author}" was erased by "${manager}"`,
      evidence: [
        ...dropped
          .slice(0, 3)
          .map(({ name, author }) => ({ text: `"${author}" had written ${field}[${name}].` })),
        {
          text: isSure
            ? `The write replaced the list with the entries of "${manager}".`
            : `"${manager}" may have removed it on purpose.`,
        },
      ],
      field,
      manager,
      fixes: [
        {
          text: 'Change only your own entries, in the list that you read. A merge patch replaces the whole list, so give it an optimistic lock, or use server-side apply.',
        },
      ],
    }),
  ];
}

/** Whether a managedFields entry claims single items of a list, and not the list as a whole. */
function hasItemClaims(fieldsV1: unknown, path: Path): boolean {
  const claims = at(fieldsV1, ...path.map((step) => `f:${step}`));
  return isRecord(claims) && Object.keys(claims).length > 0;
}

function writesStatus({ metadata }: KubeObject, manager: string): boolean {
  return (metadata.managedFields ?? []).some(
    (entry) => entry.manager === manager && at(entry.fieldsV1, 'f:status'),
  );
}

function startWithSameProduct(a: string, b: string): boolean {
  const [product] = distinctiveWords(a);
  return product !== undefined && product === distinctiveWords(b)[0];
}
