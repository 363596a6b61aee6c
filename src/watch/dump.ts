// What a dump shows of its cluster: which objects, of which kinds all, and at what time.
import { namesOfKind } from '../kube/cluster.ts';
import { offlineTypes } from '../kube/offline-types.ts';
import type { WaitLimit } from '../model/deadlines.ts';
import { LingerError } from '../model/errors.ts';
import type { HistoryEntry } from '../model/history.ts';
import {
  deletionOf,
  isStuck,
  kindKey,
  labelOf,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../model/objects.ts';
import { isOverdue } from '../model/readiness.ts';
import { schemasOfCrd, type KindSchema } from '../model/schema.ts';
import { isSecret } from '../model/secrets.ts';
import type { Skipped } from '../model/skipped.ts';
import { KIND } from '../rules/cause-context.ts';
import { timestamp } from '../rules/shared/finding-parts.ts';
import type { DumpContents, DumpedObject, Listing } from '../store/dump/contents.ts';
import { CLOCK_SLACK_MS, type TimeRange } from '../store/dump/file-times.ts';
import { eventNote } from '../text/event-note.ts';
import { count, duration, listNames } from '../text/format.ts';
import type { IndexedObject } from './object-index.ts';

/** The files of one dump are taken to be made within this time, where their dates do not tell. */
const MAX_COLLECTION_MS = 30 * 60_000;

export class Dump {
  readonly types: ResourceType[];
  /** The time that the answers are about: the latest that the dump proves. */
  readonly now: number;
  /** The parts that could not be read. */
  readonly faults: Skipped[];
  /** The `kindKey`s of the terminating objects, and the names of the Namespaces among them. */
  readonly terminating = { kinds: new Set<string>(), namespaces: new Set<string>() };
  private readonly manifests: number;
  private readonly schemas = new Map<string, KindSchema>();
  private readonly listings: Map<string, Listing[]>;
  private readonly savedAt = new Map<string, TimeRange>();
  private readonly objects: Map<string, DumpedObject>;

  constructor(path: string, contents: DumpContents, limit: WaitLimit) {
    const { faults, manifests } = contents;
    const all = [...contents.objects.values()];
    const crds = all.filter(({ ref }) => kindKey(ref) === KIND.crd).map(parse);
    for (const schema of crds.flatMap(schemasOfCrd))
      this.schemas.set(`${schema.apiVersion} ${schema.kind}`, schema);
    this.types = offlineTypes(
      crds,
      all.map(({ ref }) => ref),
    );
    const kinds = new Map(
      this.types.toReversed().flatMap((type) => namesOfKind(type).map((name) => [name, kindKey(type)])),
    );
    this.listings = Map.groupBy(contents.listings, ({ listed }) =>
      (kinds.get(listed) ?? listed).toLowerCase(),
    );
    this.objects = newestByName(
      path,
      all.filter((object) => !this.wasGoneLater(object)),
    );
    this.manifests = manifests;
    const reason = `${listNames(faults.first, faults.first.length, faults.count)}. Check that it was copied completely.`;
    this.faults = faults.count > 0 ? [{ what: 'Part of the dump', reason, failed: true }] : [];
    if (this.objects.size === 0)
      throw new LingerError('bad-input', `Cannot open ${path}: ${this.whyEmpty()}`);

    const end = contents.files.reduce((time, file) => Math.max(time, file.range().earliest), 0);
    this.now = end;
    for (const object of this.objects.values()) {
      const saved = savedAt(object, end);
      this.savedAt.set(object.ref.uid, saved);
      const deletion = object.json.includes('"deletionTimestamp"') && deletionOf(parse(object).metadata);
      if (!deletion) continue;
      this.terminating.kinds.add(kindKey(object.ref));
      if (kindKey(object.ref) === 'Namespace') this.terminating.namespaces.add(object.ref.name);
      // A Pod that was stopping when its file was written must not look stuck because other files came later.
      if (isStuck(deletion, end, limit) && !isStuck(deletion, saved.earliest, limit))
        this.now = Math.min(this.now, saved.earliest);
    }
  }

  /** The history of the dump. It can be taken once, since each object is then freed. */
  *entries(): Generator<HistoryEntry> {
    const kinds = new Set([...this.objects.values()].map(({ ref }) => `${ref.apiVersion} ${ref.kind}`));
    for (const [key, schema] of this.schemas) if (kinds.has(key)) yield { type: 'schema', ...schema };
    const notes = [];
    for (const dumped of this.objects.values()) {
      const object = parse(dumped);
      dumped.json = '';
      if (/^Event(\.events\.k8s\.io)?$/.test(kindKey(object))) notes.push(eventNote(object));
      else {
        const time = Math.min(this.now, this.timeOf(object.metadata.uid).earliest);
        yield { type: 'revision', event: 'listed', time, object, partial: isSecret(object), inferred: false };
      }
    }
    for (const note of notes.sort((a, b) => a.time - b.time)) {
      note.object.uid ||= this.objects.get(nameKey(note.object))?.ref.uid ?? '';
      if (this.savedAt.has(note.object.uid)) yield { type: 'note', ...note };
    }
    this.objects.clear();
  }

  /** When an object was saved into the dump. */
  timeOf(uid: string): TimeRange {
    return this.savedAt.get(uid) ?? { earliest: this.now, latest: this.now };
  }

  schemaOf(type: { apiVersion: string; kind: string }): KindSchema | undefined {
    return this.schemas.get(`${type.apiVersion} ${type.kind}`);
  }

  /** Whether the dump has every object of a `kindKey` in a namespace, or in the cluster. `refused` if kubectl failed to list them. */
  coverage(kind: string, namespace: string): 'complete' | 'refused' | 'unknown' {
    const listings = this.listingsOf(kind, namespace);
    return listings.some(({ exit }) => exit === 0) ? 'complete' : listings.length > 0 ? 'refused' : 'unknown';
  }

  /** Whether every kind was asked for in a namespace, or in the cluster. */
  hasAllKinds(namespace: string): boolean {
    // If discovery failed, the loop ended without listing anything.
    return ['*', 'Pod'].every((kind) => this.coverage(kind, namespace) !== 'unknown');
  }

  /** What every answer from this dump must say. */
  limits(): Skipped[] {
    const manifests = {
      what: `${count(this.manifests, 'object')} with no UID`,
      reason: 'Such an object is a manifest or a metric, and does not show what a cluster has stored.',
    };
    return [
      {
        what: `Anything after ${timestamp(this.now)}`,
        reason: 'That is the latest time that the dump proves. Ages and deadlines are counted up to it.',
      },
      {
        what: 'Logs, and objects that are not in the dump',
        reason: 'A dump may hold only part of a cluster, so an object that is not in it may still exist.',
      },
      ...(this.manifests > 0 ? [manifests] : []),
    ];
  }

  /** For the objects that are not overdue at `now`, but may have been when they were saved. */
  doubtAbout(objects: IndexedObject[], limit: WaitLimit): Skipped[] {
    const isLate = ({ deletion, notReady }: IndexedObject, time: number): boolean =>
      deletion ? isStuck(deletion, time, limit) : notReady !== undefined && isOverdue(notReady, time, limit);
    const unsure = objects.filter(
      (each) => !isLate(each, this.now) && isLate(each, this.timeOf(each.uid).latest),
    );
    const [first] = unsure;
    if (!first) return [];
    const later = duration(this.timeOf(first.uid).latest - this.now);
    const reason = `Linger cannot tell whether this is overdue: ${listNames(unsure.map(labelOf))}. It was not at ${timestamp(this.now)}, but the dump may have been made up to ${later} later. A dump that also has the Leases of kube-system shows its time.`;
    return [{ what: 'The time of the dump', reason, failed: true }];
  }

  private listingsOf(kind: string, namespace: string): Listing[] {
    const listings = this.listings.get(kind.toLowerCase()) ?? [];
    return listings.filter((listing) => [namespace, ''].includes(listing.namespace));
  }

  /** A complete list that was made after an object was created, and lacks it, shows that it has gone. */
  private wasGoneLater({ ref, created, foundIn }: DumpedObject): boolean {
    return this.listingsOf(kindKey(ref), ref.namespace).some(
      ({ exit, file, after }) => exit === 0 && after > created && !foundIn.includes(file),
    );
  }

  private whyEmpty(): string {
    const [fault] = this.faults;
    if (fault) return `no object could be read from it. It has a fault in ${fault.reason}`;
    const advice = 'To save objects, run: kubectl get TYPE -A -o yaml --show-managed-fields';
    return this.manifests > 0
      ? `its objects have no metadata.uid, so they are manifests that never were in a cluster. To check manifests, run "linger lint". ${advice}`
      : `it has no Kubernetes objects. ${advice}`;
  }
}

function parse({ json }: DumpedObject): KubeObject {
  return JSON.parse(json) as KubeObject;
}

function nameKey(ref: ObjectRef): string {
  return `${kindKey(ref)} ${ref.namespace} ${ref.name}`;
}

/** Of two objects with one name, the older was deleted while the dump was made. */
function newestByName(path: string, objects: DumpedObject[]): Map<string, DumpedObject> {
  const byName = new Map<string, DumpedObject>();
  for (const object of objects) {
    const key = nameKey(object.ref);
    const other = byName.get(key);
    if (other && key === 'Namespace  kube-system')
      throw new LingerError(
        'bad-input',
        `Cannot open ${path}: it has two Namespaces kube-system, so it mixes two clusters. Open the dump of one.`,
      );
    if (!other || other.created <= object.created) byName.set(key, object);
  }
  return byName;
}

/** A file's date is trusted if it is within the dump's own time. A later one may be that of a copy. */
function savedAt({ files }: DumpedObject, end: number): TimeRange {
  const ranges = files.map((file) => {
    const { earliest, latest } = file.range();
    const isDated = latest <= end + CLOCK_SLACK_MS;
    return {
      earliest: isDated ? Math.min(latest, end) : Math.max(earliest, end - MAX_COLLECTION_MS),
      latest,
    };
  });
  return ranges.reduce((best, range) =>
    (range.earliest - best.earliest || best.latest - range.latest) > 0 ? range : best,
  );
}
