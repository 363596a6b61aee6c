// The requests behind the cause rules: made once, merged where many are alike, and repeated only after a change.
import { setImmediate as nextTurn } from 'node:timers/promises';
import pLimit from 'p-limit';
import { ANY_REVISION, SilenceError } from '../kube/api.ts';
import type { Cluster } from '../kube/cluster.ts';
import { messageOf, problemOf } from '../model/errors.ts';
import { kindKey, resourceName, type KubeObject, type ResourceType } from '../model/objects.ts';
import type { Skipped } from '../model/skipped.ts';
import { DEADLINE_MS, type Known } from './survey.ts';
import { needKey, type Trace } from './trace.ts';

export interface Want {
  type: ResourceType;
  namespace: string;
  /** One object rather than a list. */
  name?: string;
  metadataOnly?: boolean;
  fieldSelector?: string;
}

export interface Answer {
  items: KubeObject[];
  failure?: Skipped;
  forbidden?: boolean;
}

interface Entry {
  value: Promise<unknown>;
  needs: string[];
  made: number;
  expires: number;
  stale: boolean;
  /** How long it is served even when stale. Doubles while its objects keep changing. */
  rest: number;
}

const LEAST_REST_MS = 1000;
const MOST_REST_MS = 16_000;
/** How long a read is trusted when no change to it would be announced. */
export const UNWATCHED_MS = 20_000;
const LONGEST_MS = 10 * 60_000;
/** About as many listed objects cost the server as much as one more request. */
const OBJECTS_PER_REQUEST = 100;

export class Reads {
  readonly cluster: Cluster;
  readonly signal: AbortSignal | undefined;
  private readonly entries = new Map<string, Entry>();
  private readonly batches = new Map<string, { wants: Want[]; answers: Promise<Answer[]> }>();
  /** Kinds that did not answer, so that each further read does not wait again. */
  private readonly silent = new Map<string, { until: number; error: unknown }>();
  private readonly limit = pLimit(12);

  constructor(cluster: Cluster, signal?: AbortSignal) {
    this.cluster = cluster;
    this.signal = signal;
  }

  async read(want: Want, trace: Trace, known: Known | undefined): Promise<Answer> {
    const { type, namespace, name, metadataOnly, fieldSelector } = want;
    const kind = kindKey(type);
    const needs = [needKey(kind, namespace, name), `any ${kind}`];
    const inScope = [namespace, ''].includes(known?.namespace ?? '');
    const watched = inScope && type.kind !== 'Lease';
    const answer = await this.remember(
      [needs[0], metadataOnly, fieldSelector].join(' '),
      needs,
      trace,
      async (entry) => {
        const fetched = await this.batched(want, known);
        // A deletion is announced by UID alone.
        if (name && fetched.items[0]) entry.needs.push(fetched.items[0].metadata.uid);
        if (!fetched.forbidden && (fetched.failure || !watched)) entry.expires = Date.now() + UNWATCHED_MS;
        return fetched;
      },
    );
    if (answer.failure) trace.skip(answer.failure);
    trace.unwatched ||= !inScope && !answer.forbidden;
    return answer;
  }

  async remember<Value>(
    key: string,
    needs: string[],
    trace: Trace,
    load: (entry: Pick<Entry, 'needs' | 'expires'>) => Promise<Value>,
  ): Promise<Value> {
    const now = Date.now();
    let entry = this.entries.get(key);
    if (!entry || now >= entry.expires || (entry.stale && now >= entry.made + entry.rest)) {
      const restless = entry?.stale && now < entry.made + 2 * entry.rest + LEAST_REST_MS;
      const rest = restless && entry ? Math.min(2 * entry.rest, MOST_REST_MS) : LEAST_REST_MS;
      entry = { value: Promise.resolve(), needs, made: now, expires: now + LONGEST_MS, stale: false, rest };
      entry.value = load(entry);
      this.entries.set(key, entry);
    }
    if (entry.stale) trace.recheckAt(entry.made + entry.rest);
    trace.need(...entry.needs);
    const value = await entry.value;
    trace.need(...entry.needs);
    return value as Value;
  }

  /** Marks what depends on one of these changes, and forgets what has expired. */
  invalidate(changed: ReadonlySet<string>): void {
    const now = Date.now();
    for (const [key, entry] of this.entries) {
      if (now >= entry.expires) this.entries.delete(key);
      else entry.stale ||= entry.needs.some((need) => changed.has(need));
    }
  }

  needs(): string[] {
    return [...this.entries.values()].flatMap(({ needs }) => needs);
  }

  /** Reads of one kind that are asked for in the same turn go out together. */
  private async batched(want: Want, known: Known | undefined): Promise<Answer> {
    if (!want.name && !want.namespace) return this.fetch(want);
    const key = [kindKey(want.type), Boolean(want.name), want.metadataOnly, want.fieldSelector].join(' ');
    let batch = this.batches.get(key);
    if (!batch) {
      const wants: Want[] = [];
      const answers = nextTurn().then(() => {
        this.batches.delete(key);
        return this.fetchAll(wants, want, known);
      });
      this.batches.set(key, (batch = { wants, answers }));
    }
    const position = batch.wants.push(want) - 1;
    return (await batch.answers)[position] ?? { items: [] };
  }

  private async fetchAll(wants: Want[], first: Want, known: Known | undefined): Promise<Answer[]> {
    const namespace = wants.every((want) => want.namespace === first.namespace) ? first.namespace : '';
    const counted = known && [namespace, ''].includes(known.namespace);
    const worthOneList =
      wants.length >= (counted ? 3 : 10) &&
      (!counted || known.index.ofKind(kindKey(first.type)).length <= wants.length * OBJECTS_PER_REQUEST);
    if (worthOneList) {
      const place = (of: { namespace?: string; name?: string }): string =>
        `${of.namespace ?? ''}/${first.name ? (of.name ?? '') : ''}`;
      const places = new Set(wants.map(place));
      const all = await this.fetch({ ...first, namespace, name: undefined }, (item) =>
        places.has(place(item.metadata)),
      );
      const found = Map.groupBy(all.items, (item) => place(item.metadata));
      if (!all.forbidden) return wants.map((want) => ({ ...all, items: found.get(place(want)) ?? [] }));
    }
    return Promise.all(wants.map((want) => this.fetch(want)));
  }

  private async fetch(want: Want, keep: (item: KubeObject) => boolean = () => true): Promise<Answer> {
    const { type, namespace, name, metadataOnly, fieldSelector } = want;
    const { client } = this.cluster;
    const what = resourceName(type);
    const options = { metadataOnly, signal: this.signal, timeoutMs: DEADLINE_MS };
    const heard = (): void => {
      const silence = this.silent.get(what);
      if (silence && Date.now() < silence.until) throw silence.error;
    };
    const items: KubeObject[] = [];
    try {
      heard();
      if (name) {
        const object = await this.limit(() => {
          heard();
          return client.get(type, namespace, name, options);
        });
        return { items: object ? [object] : [] };
      }
      const notOlderThan = metadataOnly ? ANY_REVISION : undefined;
      for await (const page of client.list(type, { ...options, namespace, fieldSelector, notOlderThan }))
        items.push(...page.items.filter(keep));
      return { items };
    } catch (error) {
      if (error instanceof SilenceError && this.silent.get(what)?.error !== error) this.giveUpOn(what, error);
      return {
        items,
        failure: { what, reason: messageOf(error) },
        forbidden: problemOf(error) === 'forbidden',
      };
    }
  }

  /** For a resource that has kept a request waiting to its deadline. */
  giveUpOn(resource: string, error: unknown): void {
    this.silent.set(resource, { until: Date.now() + UNWATCHED_MS, error });
  }
}
