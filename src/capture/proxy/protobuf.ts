// Reads what identifies an object, or a Status, in Kubernetes' protobuf encoding. The rest needs each kind's schema.
import { PbfReader } from 'pbf';
import type { JsonRecord } from '../../model/json.ts';

/** Each body starts with `k8s` and a zero. */
const MAGIC_BYTES = 4;
const VARINT = 0;
const LENGTH_DELIMITED = 2;

class Message {
  private readonly fields = new Map<number, (number | Uint8Array)[]>();

  constructor(bytes: Uint8Array) {
    const reader = new PbfReader(bytes);
    reader.readFields((tag) => {
      if (reader.type !== VARINT && reader.type !== LENGTH_DELIMITED) return;
      const values = this.fields.get(tag) ?? [];
      values.push(reader.type === VARINT ? reader.readVarint(true) : reader.readBytes());
      this.fields.set(tag, values);
    }, undefined);
  }

  message(tag: number): Message {
    return new Message(this.bytes(tag)[0] ?? new Uint8Array());
  }

  texts(tag: number): string[] {
    return this.bytes(tag).map((bytes) => Buffer.from(bytes).toString());
  }

  text(tag: number): string {
    return this.texts(tag)[0] ?? '';
  }

  number(tag: number): number | undefined {
    return this.fields.get(tag)?.find((value) => typeof value === 'number');
  }

  private bytes(tag: number): Uint8Array[] {
    return this.fields.get(tag)?.filter((value) => typeof value !== 'number') ?? [];
  }
}

/** The field numbers are those of apimachinery's `generated.proto` files. An object comes out as its metadata. */
export function decodeProtobuf(body: Buffer): JsonRecord | undefined {
  const envelope = new Message(body.subarray(MAGIC_BYTES));
  const [kind, content] = [envelope.message(1).text(2), envelope.message(2)];
  if (kind === 'Status') return statusOf(content);
  if (kind === 'DeleteOptions') return { kind, dryRun: content.texts(5) };
  if (kind.endsWith('List')) return undefined;
  const metadata = metadataOf(content.message(1));
  if (kind === 'Eviction') return { kind, metadata, deleteOptions: { dryRun: content.message(2).texts(5) } };
  if (kind === 'Scale') return { kind, metadata, spec: { replicas: content.message(2).number(1) } };
  // Without these, the write that ends a Namespace would look like one that changed nothing.
  if (kind === 'Namespace') return { kind, metadata, spec: { finalizers: content.message(2).texts(1) } };
  return { apiVersion: 'meta.k8s.io/v1', kind: 'PartialObjectMetadata', metadata };
}

function statusOf(status: Message): JsonRecord {
  const details = status.message(5);
  return {
    kind: 'Status',
    status: status.text(2),
    message: status.text(3),
    reason: status.text(4),
    details: { name: details.text(1), kind: details.text(3), uid: details.text(6) },
  };
}

function metadataOf(meta: Message): JsonRecord {
  const deletionSeconds = meta.message(9).number(1);
  return {
    name: meta.text(1),
    generateName: meta.text(2),
    namespace: meta.text(3),
    uid: meta.text(5),
    resourceVersion: meta.text(6),
    deletionTimestamp:
      deletionSeconds === undefined ? undefined : new Date(deletionSeconds * 1000).toISOString(),
    deletionGracePeriodSeconds: meta.number(10),
    finalizers: meta.texts(14),
  };
}
