// Turns what the rules asked of a dump in vain into the commands that collect it.
import { isCustomGroup, kindKey, type ResourceType } from '../model/objects.ts';
import { foldSkipped, type Skipped } from '../model/skipped.ts';
import { KIND } from '../rules/cause-context.ts';
import { WORKLOAD_KINDS } from '../rules/controller/workloads.ts';
import type { Dump } from '../watch/dump.ts';
import type { ExplainScope } from './scope.ts';

const DUMP_LACKS = {
  kinds: 'The dump may lack some of these. Run this in its folder, and open the folder:',
  content: 'The dump may lack some of it. Run this in its folder, and open the folder:',
};
const CLUSTER_CONTENT = 'Content of the cluster';
const NAMESPACE_CONTENT = 'Content of namespace ';
const MAX_NAMESPACES = 10;
/** Names come from the dump, and must stay words in a shell. */
const SAFE_NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

const RBAC = ['ClusterRole', 'ClusterRoleBinding', 'Role', 'RoleBinding'].map(
  (kind) => `${kind}.rbac.authorization.k8s.io`,
);
const WEBHOOKS = [KIND.validatingWebhooks, KIND.mutatingWebhooks];
/** What the rules ask for once they have the first kinds. Collecting both at once saves a second round. */
const FOLLOW_UPS: [first: string[], next: string[]][] = [
  [RBAC, [...WORKLOAD_KINDS, KIND.crd]],
  [WEBHOOKS, ['Service', 'EndpointSlice.discovery.k8s.io', 'Namespace']],
  [['APIService.apiregistration.k8s.io'], ['Service']],
  [['Service'], WORKLOAD_KINDS],
  [WORKLOAD_KINDS, ['Pod', 'ServiceAccount']],
];
/** What it takes to explain the objects that a namespace turns out to hold. */
const FOR_CONTENT = [...RBAC, ...WEBHOOKS, 'Node'];

/** For a `kindKey` of which the dump may not have every object in a namespace. Undefined if it has. */
export function lackedKind(dump: Dump, kind: string, namespace: string): Skipped | undefined {
  const coverage = dump.coverage(kind, namespace);
  if (coverage === 'complete') return undefined;
  if (kind === 'Secret') return SECRETS;
  if (coverage === 'unknown') return wantedKind(dump, kind);
  return {
    what: nameOf(dump, kind),
    reason: 'kubectl failed to list these when the dump was made. Its error said why.',
  };
}

export function wantedKind(dump: Dump, kind: string): Skipped {
  return { what: nameOf(dump, kind), reason: DUMP_LACKS.kinds };
}

/** A built-in kind needs no group. */
function nameOf(dump: Dump, kind: string): string {
  return builtInType(dump, kind)?.kind ?? kind;
}

/** By its `kindKey`, or its name from `nameOf`. */
function builtInType({ types }: Dump, kind: string): ResourceType | undefined {
  return types.find((type) => !isCustomGroup(type.group) && [type.kind, kindKey(type)].includes(kind));
}

const SECRETS: Skipped = {
  what: 'Secrets that are not in the dump',
  reason: 'No command that Linger prints collects Secrets, since that would save their data.',
};

/** For a read of every object in a namespace, or in the cluster. No dump proves that it has them all. */
export function lackedContent(dump: Dump, namespace: string): Skipped[] {
  if (!dump.hasAllKinds(namespace))
    return [
      { what: namespace ? NAMESPACE_CONTENT + namespace : CLUSTER_CONTENT, reason: DUMP_LACKS.content },
    ];
  const refused = dump.types.filter(
    (type) => (type.namespaced || !namespace) && dump.coverage(kindKey(type), namespace) === 'refused',
  );
  return [SECRETS, ...refused.flatMap((type) => lackedKind(dump, kindKey(type), namespace) ?? [])];
}

/** As `foldSkipped`. For a dump, what it lacks becomes two entries at most, each with its command. */
export function foldWithCommands({ known }: ExplainScope, entries: Iterable<Skipped>): Skipped[] {
  const dump = known?.dump;
  if (!dump) return foldSkipped(entries);
  const {
    kinds = [],
    content = [],
    rest = [],
  } = Object.groupBy(entries, ({ reason }) =>
    reason.startsWith(DUMP_LACKS.kinds)
      ? 'kinds'
      : reason.startsWith(DUMP_LACKS.content)
        ? 'content'
        : 'rest',
  );
  const namesIn = (lacked: Skipped[]): string[] =>
    [...new Set(lacked.flatMap(({ what }) => what.split(', ')))].sort();
  const [asked, places] = [namesIn(kinds), namesIn(content)];
  const waitsForContent = places.some((place) =>
    dump.terminating.namespaces.has(place.slice(NAMESPACE_CONTENT.length)),
  );
  const askedKinds = asked.map((name) => kindKey(builtInType(dump, name) ?? { kind: name, group: '' }));
  const further = new Set([...askedKinds, ...(waitsForContent ? FOR_CONTENT : [])]);
  for (const [first, next] of FOLLOW_UPS)
    if (first.some((kind) => further.has(kind))) for (const kind of next) further.add(kind);
  // What is collected now is from a later time. The Leases show that time, and the deletions may have finished by then.
  const needed = [...further, ...dump.terminating.kinds].filter(
    (kind) => kind !== 'Secret' && dump.coverage(kind, '') === 'unknown',
  );
  const entryFor = (names: string[], words: string, command: string): Skipped[] =>
    names.length > 0 ? [{ what: names.join(', '), reason: `${words} ${command}`, command }] : [];
  return foldSkipped([
    ...rest,
    ...entryFor(asked, DUMP_LACKS.kinds, kindsCommand(dump, [KIND.lease, ...needed])),
    ...entryFor(places, DUMP_LACKS.content, contentCommand(places)),
  ]);
}

/** One request for each kind, so that a kind that is refused is not taken for one with no objects. */
function kindsCommand(dump: Dump, kinds: string[]): string {
  const names = [...new Set(kinds)].map((kind) => {
    const type = builtInType(dump, kind);
    return type ? (type.shortNames[0] ?? type.plural) : kind.toLowerCase();
  });
  const [first, ...others] = names.filter((name) => SAFE_NAME.test(name));
  const list = [first, ...others.sort()].join(' ');
  return `for k in ${list}; do ${listAndMark('-A', '')}; done >kinds-$(date +%s).json`;
}

function contentCommand(places: string[]): string {
  const namespaces = places.map((place) => place.slice(NAMESPACE_CONTENT.length));
  const isWhole = places.includes(CLUSTER_CONTENT) || places.length > MAX_NAMESPACES;
  const field = isWhole ? '' : String.raw`\"namespace\":\"$n\",`;
  const kinds = `kubectl api-resources --verbs=list${isWhole ? '' : ' --namespaced'} -o name | grep -vx secrets`;
  const loop = String.raw`for k in $(${kinds}); do ${listAndMark(isWhole ? '-A' : '-n $n', field)}; done; echo "{\"listed\":\"*\",${field}\"exit\":0}"`;
  const all = isWhole
    ? `{ ${loop}; }`
    : `for n in ${namespaces.filter((name) => SAFE_NAME.test(name)).join(' ')}; do ${loop}; done`;
  return `${all} >content-$(date +%s).json`;
}

function listAndMark(scope: string, field: string): string {
  return String.raw`kubectl get $k ${scope} -o json --show-managed-fields; echo "{\"listed\":\"$k\",${field}\"exit\":$?}"`;
}
