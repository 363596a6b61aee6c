import type { CauseTracker } from '../../explain/tracker.ts';
import { allFinalizers } from '../../model/finalizers.ts';
import { deletionOf, kindKey, timeOf, toRef, type ObjectRef } from '../../model/objects.ts';
import type { Head } from '../../protocol/timeline-page.ts';
import { catalogFacts, lookupFinalizer } from '../../rules/catalog.ts';
import { count } from '../../text/format.ts';
import { MOST_PASTS, type Story } from './timeline-model.ts';

const MOST_WARNINGS = 100;

export function headOf(story: Story, causes: CauseTracker): Head {
  const { source, subject, history } = story;
  const object = topOf(story);
  const stored = object && history.object(object.uid);
  const latest = object && history.latest(object.uid);
  const gone = stored?.deleted ?? undefined;
  const metadata = latest?.object.metadata;
  const warnings =
    subject.scope === 'object'
      ? source.warnings(subject.object.uid)
      : source
          .warnings()
          .filter((finding) => finding.severity !== 'hint' && story.members.has(finding.object?.uid ?? ''));
  return {
    subject,
    object,
    life: metadata && { created: timeOf(metadata.creationTimestamp), deletion: deletionOf(metadata), gone },
    stuckAfterSeconds: source.settings.stuckAfterSeconds,
    source: source.status,
    now: source.now(),
    finalizers: [...new Set(gone === undefined ? allFinalizers(latest?.object) : [])].map((finalizer) => {
      const entry = lookupFinalizer(finalizer, object?.kind ?? '', source.settings.finalizerCatalog);
      return { name: finalizer, facts: entry ? catalogFacts(entry) : [] };
    }),
    explanation: object && gone === undefined ? causes.of(object.uid) : undefined,
    warnings: warnings.slice(0, MOST_WARNINGS),
    namesakes: object && subject.scope !== 'namespace' ? namesakesOf(story, object, stored?.id ?? 0) : [],
    notes: [
      ...(subject.scope === 'object' && latest?.partial ? [partialNote(latest.object)] : []),
      ...(story.pastless > 0
        ? [
            `Linger infers earlier changes for only ${count(MOST_PASTS, 'object')}. To see those of another object, open its own timeline.`,
          ]
        : []),
    ],
  };
}

function topOf({ subject, history }: Story): ObjectRef | undefined {
  if (subject.scope !== 'namespace') return subject.object;
  const [namespace] = history.objects({
    kind: 'Namespace',
    namespace: '',
    name: subject.namespace,
    limit: 1,
  });
  return namespace && toRef(namespace);
}

function namesakesOf({ history }: Story, object: ObjectRef, id: number): Head['namesakes'] {
  const all = history.objects({
    kind: kindKey(object),
    namespace: object.namespace,
    name: object.name,
    limit: 1000,
  });
  const later = all.filter((other) => other.id > id);
  const earlier = all.filter((other) => other.id < id);
  // The previous and the next object with this name, and the newest, which has the name now.
  const nearest = new Set([...earlier.slice(0, 1), ...later.slice(-1), ...later.slice(0, 1)]);
  return [...nearest].map((other) => ({ object: toRef(other), later: other.id > id }));
}

function partialNote(object: { apiVersion: string; kind: string }): string {
  return kindKey(object) === 'Secret'
    ? 'Only the metadata of a Secret is ever read.'
    : 'Only this object’s metadata was read, so its spec, status and conditions are not shown.';
}
