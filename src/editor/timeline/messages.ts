// Validates the page's messages. The page shows text from a cluster, so its messages are not trusted.
import * as v from 'valibot';
import type { Subject } from '../../model/history.ts';
import type { SourceSpec } from '../../protocol/sources.ts';
import { FINDING_COMMANDS, HEAD_COMMANDS, type Request } from '../../protocol/timeline-page.ts';

const text = v.pipe(v.string(), v.maxLength(100_000));
const integer = v.pipe(v.number(), v.safeInteger());
const between = (min: number, max: number): v.GenericSchema<number> =>
  v.pipe(integer, v.minValue(min), v.maxValue(max));
const range = v.pipe(
  v.object({ from: integer, to: integer }),
  v.check(({ from, to }) => from < to),
);
const object = v.object({ apiVersion: text, kind: text, namespace: text, name: text, uid: text });

const request = v.variant('type', [
  v.object({
    type: v.literal('list'),
    query: v.object({
      categories: between(0, 255),
      flagged: v.boolean(),
      search: text,
      expanded: v.pipe(v.array(text), v.maxLength(10_000)),
      until: v.optional(integer),
      start: v.union([v.literal('end'), between(0, Number.MAX_SAFE_INTEGER)]),
      count: between(1, 1000),
      timeZone: v.optional(text),
    }),
    reveal: v.optional(integer),
  }),
  v.object({
    type: v.literal('chart'),
    query: v.object({
      width: between(1, 20_000),
      zoom: v.optional(range),
      pause: v.optional(v.object({ until: integer, time: v.pipe(v.number(), v.finite()) })),
    }),
  }),
  v.object({ type: v.literal('detail'), key: text }),
  v.object({
    type: v.literal('compare'),
    row: integer,
    base: v.optional(v.union([integer, v.literal('sent')])),
  }),
  v.object({ type: v.literal('link'), object }),
  v.object({
    type: v.literal('command'),
    command: v.picklist(HEAD_COMMANDS),
    finalizer: v.optional(text),
    range: v.optional(range),
  }),
  v.object({
    type: v.literal('finding'),
    command: v.picklist(FINDING_COMMANDS),
    finding: text,
    fix: v.optional(text),
  }),
]);

const message = v.variant('type', [
  v.object({ type: v.literal('ready'), retry: v.boolean() }),
  // A request that cannot be read still gets its error reply.
  v.object({ type: v.literal('request'), id: integer, request: v.fallback(v.optional(request), undefined) }),
]);

export function readMessage(
  data: unknown,
): { type: 'ready'; retry: boolean } | { type: 'request'; id: number; request?: Request } | undefined {
  const parsed = v.safeParse(message, data);
  return parsed.success ? parsed.output : undefined;
}

/** What a panel shows, in the form that the page saves for a reload of the window. */
export interface Restore {
  spec: SourceSpec;
  subject: Subject;
}

const restore = v.object({
  spec: v.variant('kind', [
    v.object({ kind: v.literal('file'), path: text }),
    // A kubeconfig can run programs, so only the setting may name one.
    v.object({ kind: v.literal('cluster'), context: text, namespace: v.optional(text), clusterId: text }),
  ]),
  subject: v.variant('scope', [
    v.object({ scope: v.literal('object'), object }),
    v.object({ scope: v.literal('family'), object }),
    v.object({ scope: v.literal('namespace'), namespace: text }),
  ]),
});

export function readRestore(state: unknown): Restore | undefined {
  const parsed = v.safeParse(v.object({ restore }), state);
  return parsed.success ? parsed.output.restore : undefined;
}
