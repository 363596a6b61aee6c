import { judgeDeletion } from '../explain/judge-deletion.ts';
import type { ExplainedSource } from '../explain/tracker.ts';
import { typeOf } from '../kube/discovery.ts';
import { conditionsOf } from '../model/conditions.ts';
import { textAt } from '../model/json.ts';
import { kindKey, resourceName, toRef } from '../model/objects.ts';
import type { LiveState, PreviewApi } from '../protocol/preview.ts';
import { deletionText } from '../text/deletion-text.ts';
import { capitalize, count } from '../text/format.ts';
import { waitsInEnvtest } from '../watch/envtest-effects.ts';
import type { IndexedObject } from '../watch/object-index.ts';
import type { Source } from '../watch/source.ts';

type Named = Parameters<PreviewApi['liveState']>[0];

export function liveState(explained: ExplainedSource, named: Named): LiveState {
  const { source } = explained;
  const { cluster, status } = source;
  const namespace = named.namespace || (cluster?.client.namespace ?? 'default');
  const object = source.index
    .ofKind(kindKey(named))
    .find((found) => found.name === named.name && (found.namespace === '' || found.namespace === namespace));
  const summary = object ? stateOf(explained, object) : absence(source, named, namespace);
  return {
    object: object && toRef(object),
    summary: status.state === 'reconnecting' ? `${summary} (may be out of date)` : summary,
  };
}

function stateOf({ source, causes }: ExplainedSource, { uid, deletion, finalizers }: IndexedObject): string {
  const object = source.history.latest(uid)?.object;
  const main = conditionsOf(object).find(({ type }) => type === 'Ready' || type === 'Available');
  const warnings = source.warnings(uid).filter(({ severity }) => severity === 'warning').length;
  const judged = deletion && judgeDeletion(deletion, waitsInEnvtest(source, uid), causes.of(uid)?.findings);
  const life = judged ? capitalize(deletionText(judged, source.now(), source.settings)) : 'Live';
  return [
    life,
    main ? `${main.type} ${main.status}` : textAt(object, 'status', 'phase'),
    finalizers.length > 0 && count(finalizers.length, 'finalizer'),
    warnings > 0 && count(warnings, 'warning'),
  ]
    .filter(Boolean)
    .join(' · ');
}

/** Says "Not in the cluster" only if Linger would have seen the object. */
function absence({ cluster, status, settings }: Source, named: Named, namespace: string): string {
  if (!cluster) return status.state === 'recorded' ? 'Not in this recording' : 'Not connected';
  const type = typeOf(cluster.types, named);
  if (!type) {
    const failing = cluster.undiscovered.some(({ what }) => what === named.apiVersion);
    return failing ? 'Unknown: its API does not answer' : 'Its kind is not installed';
  }
  if (!cluster.typeAt(named)) return 'Its version is not served';
  if (type.namespaced && status.namespace && status.namespace !== namespace)
    return 'Unknown: outside the watched namespace';
  const skipped = status.skipped.some(({ what }) => what === resourceName(type));
  if (skipped || !cluster.listable(settings).includes(type)) return 'Unknown: its kind is not watched';
  return status.synced ? 'Not in the cluster' : 'Looking…';
}
