import { judgeDeletion } from '../../explain/judge-deletion.ts';
import type { CauseTracker } from '../../explain/tracker.ts';
import { mergeFinalizers, oncePerName } from '../../model/causes.ts';
import { allFinalizers } from '../../model/finalizers.ts';
import { deletionOf, kindKey, timeOf, toRef, type ObjectRef } from '../../model/objects.ts';
import type { Head } from '../../protocol/timeline-page.ts';
import { catalogFacts, lookupFinalizer } from '../../rules/catalog.ts';
import { count } from '../../text/format.ts';
import { IN_TERMINAL } from '../../text/scope-text.ts';
import { waitsInEnvtest } from '../../watch/envtest-effects.ts';
import { MAX_INFERRED_OBJECTS, type TimelineModel } from './timeline-model.ts';

const MAX_WARNINGS = 100;

export function headOf(model: TimelineModel, causes: CauseTracker): Head {
  const { source, subject, history } = model;
  const object = subjectObject(model);
  const stored = object && history.object(object.uid);
  const latest = object && history.latest(object.uid);
  const gone = stored?.deleted ?? undefined;
  const metadata = latest?.object.metadata;
  const explanation = object && gone === undefined ? causes.of(object.uid) : undefined;
  const requested = metadata && deletionOf(metadata);
  const deletion =
    requested && judgeDeletion(requested, waitsInEnvtest(source, metadata.uid), explanation?.findings);
  const warnings =
    subject.scope === 'object'
      ? source.warnings(subject.object.uid)
      : oncePerName(
          source
            .warnings()
            .filter((finding) => finding.severity !== 'hint' && model.objects.has(finding.object?.uid ?? '')),
        );
  return {
    subject,
    object,
    life: metadata && { created: timeOf(metadata.creationTimestamp), deletion, gone },
    stuckAfterSeconds: source.settings.stuckAfterSeconds,
    source: source.status,
    now: source.now(),
    finalizers: [...new Set(gone === undefined ? allFinalizers(latest?.object) : [])].map((finalizer) => {
      const entry = lookupFinalizer(finalizer, object?.kind ?? '', source.settings.finalizerCatalog);
      return { name: finalizer, facts: entry ? catalogFacts(entry) : [] };
    }),
    explanation: explanation && { ...explanation, findings: mergeFinalizers(explanation.findings) },
    warnings: warnings.slice(0, MAX_WARNINGS),
    opensAt: source.status.run && source.status.state === 'recorded' ? firstWarningRow(model) : undefined,
    sameName: object && subject.scope !== 'namespace' ? sameNameObjects(model, object, stored?.id ?? 0) : [],
    notes: [
      ...(source.status.run?.inTerminal ? [IN_TERMINAL] : []),
      ...(subject.scope === 'object' && latest?.partial ? [partialNote(latest.object)] : []),
      ...(model.objectsWithoutPast > 0
        ? [
            `Linger infers earlier changes for only ${count(MAX_INFERRED_OBJECTS, 'object')}. To see those of another object, open its own timeline.`,
          ]
        : []),
    ],
  };
}

function firstWarningRow({ summaries, findings }: TimelineModel): number | undefined {
  return summaries.find(({ id }) => findings.get(id)?.some(({ severity }) => severity === 'warning'))?.id;
}

function subjectObject({ subject, history }: TimelineModel): ObjectRef | undefined {
  if (subject.scope !== 'namespace') return subject.object;
  const [namespace] = history.objects({
    kind: 'Namespace',
    namespace: '',
    name: subject.namespace,
    limit: 1,
  });
  return namespace && toRef(namespace);
}

function sameNameObjects({ history }: TimelineModel, object: ObjectRef, id: number): Head['sameName'] {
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
