// Runs the cause rules on a list of plain objects.
import { deletionOf, kindKey, refOf, timeOf } from '../../src/model/objects.ts';
import { reportsReadiness } from '../../src/model/readiness.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import type { Skipped } from '../../src/model/skipped.ts';
import type { ClusterFacts, RunFacts } from '../../src/rules/cause-context.ts';
import { causesOf } from '../../src/rules/causes.ts';
import { summaryOf } from '../../src/rules/shared/in-use.ts';
import { eventNote } from '../../src/text/event-note.ts';
import { linesAbout } from '../../src/text/log-lines.ts';
import { splitLog } from '../../src/text/log-records.ts';
import { NOW } from './builders.ts';

interface Options {
  /** For each `kindKey` that cannot be read, the failure. */
  failing?: Record<string, Skipped>;
  missingNamespace?: string;
  /** A refusal, or null for a dry run that passes. Without it, no dry run is made. */
  dryRun?: { status: number; message: string; fields?: string[] } | null;
  /** The answer of a SubjectAccessReview. */
  mayWrite?: boolean;
  /** The log of each Pod, by its name, in lines that `logged` makes. The log of any other Pod is not read. */
  logs?: Record<string, string[]>;
  /** What the command of `linger run` did. */
  run?: Partial<RunFacts>;
  warnings?: object[];
  /** The history of the object that is explained. */
  revisions?: { object: object; time: number }[];
  background?: boolean;
  pauses?: { from: number; to?: number }[];
  /** The schema of each kind. */
  schema?: object;
  /** The subresources of each kind. The default is `status`. */
  subresources?: string[];
}

export const forbidden = (kind: string) => ({ failing: { [kind]: { what: kind, reason: 'Forbidden' } } });

export function memoryFacts(objects, { failing = {}, ...options }: Options = {}): ClusterFacts {
  const readable = objects.filter((object) => !failing[kindKey(object)]);
  const result = (items, failed) => ({ items, failed, complete: failed.length === 0 });
  const summaries = ({ items, ...rest }) => ({ ...rest, items: items.map(summaryOf) });
  const list = (kind, namespace) =>
    result(
      readable.filter(
        (object) =>
          kindKey(object) === kind &&
          (!namespace || [undefined, namespace].includes(object.metadata.namespace)),
      ),
      failing[kind] ? [failing[kind]] : [],
    );
  const search = (matches) =>
    summaries(
      result(
        readable.filter(({ metadata }) => matches(metadata)),
        Object.values(failing),
      ),
    );
  const get = async (kind, namespace, name) =>
    failing[kind]
      ? undefined
      : (list(kind, namespace).items.find(({ metadata }) => metadata.name === name) ?? null);
  const cache = new Map();
  const facts: ClusterFacts = {
    now: NOW,
    settings: { ...DEFAULT_SETTINGS, pauses: options.pauses },
    background: options.background ?? false,
    typeOf(key) {
      const [kind, group = ''] = key.split(/\.(.*)/);
      const [singular, plural] = [kind.toLowerCase(), kind.toLowerCase().replace(/s$/, 'se') + 's'];
      const rest = {
        version: 'v1',
        namespaced: true,
        shortNames: [],
        verbs: [],
        subresources: options.subresources ?? ['status'],
      };
      return { group, kind, singular, plural, ...rest };
    },
    kinds: () => [...new Set(objects.map(kindKey))],
    get,
    getMetadata: get,
    objectOf: async ({ uid }) => readable.find(({ metadata }) => metadata.uid === uid),
    list: async (kind, namespace) => list(kind, namespace),
    listSummaries: async (kind, namespace) => summaries(list(kind, namespace)),
    hasNamespace: async (name) => (failing.Namespace ? undefined : name !== options.missingNamespace),
    contents: async (name) => search(({ namespace }) => namespace === name),
    dependents: async ({ uid }) =>
      search(({ ownerReferences = [] }) => ownerReferences.some((owner) => owner.uid === uid)),
    peers: async (ref) => ({
      items: summaries(list(kindKey(ref), '')).items,
      reporting: list(kindKey(ref), '').items.filter(reportsReadiness).length,
      lastWrites: (manager) =>
        readable.flatMap((object) =>
          (object.metadata.managedFields ?? [])
            .filter((entry) => entry.manager === manager)
            .map(({ time }) => [kindKey(object), timeOf(time)]),
        ),
    }),
    schemaOf: async () => options.schema && { schema: options.schema },
    events: async ({ uid }) =>
      list('Event', '')
        .items.filter(({ involvedObject }) => involvedObject.uid === uid)
        .map((event) => eventNote(event)),
    revisions: () => options.revisions ?? [],
    logLines: async (pod, object) => {
      const log = options.logs?.[pod.metadata.name];
      return (
        log &&
        linesAbout(splitLog(log.join('\n')), refOf(object), deletionOf(object.metadata)?.requested ?? 0)
      );
    },
    run: async () =>
      options.run && {
        finalizers: [],
        writesStatus: false,
        lines: [],
        faults: [],
        lostReplies: [],
        ...options.run,
      },
    mayWrite: async () => options.mayWrite,
    dryRunRemoval: async () => options.dryRun && { fields: [], ...options.dryRun },
    warnings: () => options.warnings ?? [],
    recheckAt() {},
    recheckPeriodically() {},
    cached: (key, compute) => cache.get(key) ?? cache.set(key, compute(facts)).get(key),
  };
  return facts;
}

/** For a row of a table: the causes of `object` in a cluster that also has `others`, which may be nested lists. */
export const why =
  (object, others = [], options?: Options) =>
  () =>
    causesOf(memoryFacts([object, ...others.flat()], options), object);
