// The objects that a live object owns, as causes of its not being ready.
import { lessSureOf } from '../../model/confidence.ts';
import type { Confidence, Finding } from '../../model/findings.ts';
import { groupOf, isCustomGroup, kindKey, labelOf, type KubeObject } from '../../model/objects.ts';
import { hasFinished } from '../../model/pods.ts';
import { hasReadiness, notReadyOf, RUNTIME_KINDS } from '../../model/readiness.ts';
import { count } from '../../text/format.ts';
import type { LiveContext } from '../cause-context.ts';
import { containsName } from '../controller/names.ts';
import { saysFailure } from '../controller/wording.ts';
import { podsOf } from '../controller/workloads.ts';

const MAX_READ = 100;
const MAX_EXPLAINED = 3;

/** Of owned objects of one kind in the same state, it explains one and counts the others. */
export async function ownedCauses(context: LiveContext): Promise<Finding[]> {
  const waiting = (await ownedObjects(context)).filter(
    (owned) => owned.metadata.deletionTimestamp ?? notReadyOf(owned),
  );
  const groups = [
    ...Map.groupBy(waiting, (owned) => `${kindKey(owned)} ${notReadyOf(owned)?.state ?? ''}`).values(),
  ];
  const causes = await Promise.all(
    groups.slice(0, MAX_EXPLAINED).map(async ([owned, ...alike]) => {
      if (!owned) return [];
      const more =
        alike.length > 0
          ? [{ text: `Its owner has ${count(alike.length, `more ${owned.kind}`)} in that state` }]
          : [];
      return (await context.explainOwned(owned)).map((finding) => ({
        ...finding,
        confidence: lessSureOf(finding.confidence, confidenceIn(context, owned)),
        evidence: [...finding.evidence, ...more],
      }));
    }),
  );
  return causes.flat();
}

/** The newest come first, since an old backup or Job that failed says little about now. */
async function ownedObjects({ facts, ref, object }: LiveContext): Promise<KubeObject[]> {
  if (groupOf(ref.apiVersion) === 'apps')
    return (await podsOf(facts, object)).filter((pod) => !hasFinished(pod));
  if (!isCustomGroup(groupOf(ref.apiVersion)) && kindKey(ref) !== 'Job.batch') return [];
  const summaries = (await facts.dependents(ref, 'with readiness')).items
    .filter(hasReadiness)
    .sort((a, b) => (b.created ?? 0) - (a.created ?? 0) || labelOf(a).localeCompare(labelOf(b)));
  const objects = await Promise.all(summaries.slice(0, MAX_READ).map((each) => facts.objectOf(each)));
  return objects.flatMap((each) => each ?? []);
}

function confidenceIn({ ref, notReady: { condition } }: LiveContext, owned: KubeObject): Confidence {
  if (RUNTIME_KINDS.includes(kindKey(ref))) return 'confirmed';
  const text = `${condition?.reason ?? ''}: ${condition?.message ?? ''}`;
  // An owned object often has the name of its owner, so then only its kind tells.
  const names = [
    owned.kind,
    `${owned.kind}s`,
    ...(owned.metadata.name === ref.name ? [] : [owned.metadata.name]),
  ];
  const isNamed = names.some((name) => containsName(text.replace(/([a-z])([A-Z])/g, '$1 $2'), name));
  return isNamed || (RUNTIME_KINDS.includes(kindKey(owned)) && !saysFailure(text)) ? 'likely' : 'possible';
}
