// What a cluster answered to the cause rules when a recording was made. With it, the rules reach the same causes offline.
import * as v from 'valibot';
import { kindKey, type KubeObject, type ResourceType } from '../model/objects.ts';
import { asSecretMetadata } from '../model/secrets.ts';
import type { Schema } from '../model/schema.ts';
import type { Skipped } from '../model/skipped.ts';
import { parseObject, parseShape } from './entry-reader.ts';
import { REF_SCHEMA } from './ref-schema.ts';
import { SKIPPED_SHAPE, TIME_SHAPE as time, WRITER_SHAPE } from './shapes.ts';

/** They are held in memory, and a small compressed file could otherwise fill it. */
export const MAX_ANSWER_BYTES = 128 * 2 ** 20;

/** No cause depends on what these hold, and it may be private. */
export const DATA_KINDS = ['Secret', 'ConfigMap'];

const texts = v.array(v.string());
const object = v.pipe(
  v.unknown(),
  v.transform((value): KubeObject => {
    const parsed = parseObject(value);
    return DATA_KINDS.includes(kindKey(parsed)) ? asSecretMetadata(parsed) : parsed;
  }),
);
const summary = v.object({
  ...REF_SCHEMA.entries,
  created: v.optional(time),
  finalizers: texts,
  owners: v.array(
    v.object({
      ...v.omit(REF_SCHEMA, ['namespace']).entries,
      controller: v.optional(v.boolean()),
      blockOwnerDeletion: v.optional(v.boolean()),
    }),
  ),
  deletion: v.optional(v.object({ requested: time, deadline: time })),
});
const listOf = (item: v.GenericSchema): v.GenericSchema =>
  v.object({ items: v.array(item), complete: v.boolean(), failed: SKIPPED_SHAPE });
/** Which fields a kind has. It holds no values, so a default cannot show a password. */
const fields: v.GenericSchema<Schema> = v.lazy(() =>
  v.object({
    properties: v.optional(v.record(v.string(), fields)),
    additionalProperties: v.optional(v.union([v.boolean(), fields])),
    items: v.optional(fields),
    'x-kubernetes-preserve-unknown-fields': v.optional(v.boolean()),
  }),
);

/** The answer to each question. But for `cluster`, `readError` and `lastWrites`, a question is a method of `ClusterFacts`. */
const VALUE_SHAPES = {
  cluster: v.object({
    hasControllerManager: v.boolean(),
    types: v.array(
      v.object({
        group: v.string(),
        version: v.string(),
        kind: v.string(),
        plural: v.string(),
        singular: v.string(),
        shortNames: texts,
        namespaced: v.boolean(),
        verbs: texts,
        subresources: texts,
      }),
    ),
  }),
  readError: v.string(),
  get: v.nullish(object),
  getMetadata: v.nullish(object),
  objectOf: v.optional(object),
  list: listOf(object),
  listSummaries: listOf(summary),
  contents: listOf(summary),
  dependents: listOf(summary),
  hasNamespace: v.optional(v.boolean()),
  peers: v.object({ items: v.array(summary), reporting: v.number() }),
  lastWrites: v.array(v.tuple([v.string(), time])),
  schemaOf: v.optional(
    v.object({ apiVersion: v.string(), kind: v.string(), statusSubresource: v.boolean(), schema: fields }),
  ),
  events: v.array(v.object({ time, writer: WRITER_SHAPE, detail: v.optional(v.unknown()) })),
  revisions: v.array(v.object({ time, object })),
  logLines: v.array(v.object({ time, text: v.string(), isError: v.boolean(), namesKind: v.boolean() })),
  mayWrite: v.optional(v.boolean()),
  dryRunRemoval: v.nullable(v.object({ status: v.number(), message: v.string(), fields: texts })),
};

export type Question = keyof typeof VALUE_SHAPES;

export interface Answer {
  value: unknown;
  /** The reads behind it that failed. */
  skipped: Skipped[];
}

export interface ClusterAnswer {
  types: ResourceType[];
  hasControllerManager: boolean;
}

/** One answer for all the arguments that got it. Each of `about` is a list of arguments, joined by spaces. */
export interface AnswerLine extends Answer {
  type: 'answer';
  question: Question;
  about: string[];
}

export const ANSWER_LINE = v.object({
  type: v.literal('answer'),
  question: v.string(),
  about: texts,
  value: v.optional(v.unknown()),
  skipped: SKIPPED_SHAPE,
});

/** The part of a value that a recording holds. Throws if it does not fit the question. */
export function parseAnswer(question: Question, value: unknown): unknown {
  return parseShape(v.object({ value: VALUE_SHAPES[question] }), { value }).value;
}

export class SavedAnswers {
  private readonly answers = new Map<string, Answer>();
  private bytes = 0;

  /** Undefined if the file has no answers: it is from an earlier Linger, or its writer was killed. */
  get cluster(): ClusterAnswer | undefined {
    return this.find('cluster', '')?.value as ClusterAnswer | undefined;
  }

  find(question: Question, about: string): Answer | undefined {
    return this.answers.get(`${question} ${about}`);
  }

  /** Throws for a bad line. A question that only a later Linger asks is ignored. */
  add({ question, about, value, skipped }: v.InferOutput<typeof ANSWER_LINE>, size: number): void {
    if (!Object.hasOwn(VALUE_SHAPES, question)) return;
    if ((this.bytes += size) > MAX_ANSWER_BYTES)
      throw new Error(`the answers are larger than ${MAX_ANSWER_BYTES / 2 ** 20} MB`);
    const answer = { value: parseAnswer(question as Question, value), skipped };
    for (const each of about) this.answers.set(`${question} ${each}`, answer);
  }
}
