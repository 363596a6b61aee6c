import { resolveType } from '../kube/discovery.ts';
import { LingerError } from '../model/errors.ts';
import {
  groupOf,
  kindKey,
  resourceName,
  toRef,
  type ObjectRef,
  type ResourceType,
} from '../model/objects.ts';
import type { Source } from './source.ts';

/** A file has no discovery, so short names are known only for the common built-in kinds. */
const SHORT_NAMES: Record<string, string | undefined> = {
  ConfigMap: 'cm',
  CronJob: 'cj',
  CustomResourceDefinition: 'crd',
  DaemonSet: 'ds',
  Deployment: 'deploy',
  HorizontalPodAutoscaler: 'hpa',
  Ingress: 'ing',
  Namespace: 'ns',
  Node: 'no',
  PersistentVolume: 'pv',
  PersistentVolumeClaim: 'pvc',
  Pod: 'po',
  ReplicaSet: 'rs',
  Service: 'svc',
  ServiceAccount: 'sa',
  StatefulSet: 'sts',
};

/** Every object that has had this name, newest first. `namespace` is ignored for a cluster-scoped kind; empty means any. */
export function objectsNamed(
  source: Source,
  type: string,
  namespace: string,
  name: string,
): [ObjectRef, ...ObjectRef[]] {
  const stored = source.history.objects({ name });
  const types = source.cluster?.types ?? stored.map(guessType);
  let kind: string | undefined;
  try {
    kind = kindKey(source.cluster?.resolve(type) ?? resolveType(types, type));
  } catch (error) {
    if (source.cluster) throw error;
  }
  const live = source.index.ofKind(kind ?? '').filter((object) => object.name === name);
  const [latest, ...earlier] = [...live, ...stored.filter(({ uid }) => !source.index.get(uid))]
    .filter(
      (object) =>
        kindKey(object) === kind && (!namespace || !object.namespace || object.namespace === namespace),
    )
    .map(toRef);
  if (latest) return [latest, ...earlier];
  const resource = types.filter((each) => kindKey(each) === kind).map(resourceName)[0];
  const unread = source.status.skipped.find(({ what }) => what === resource);
  if (unread)
    throw new LingerError(
      unread.failed ? 'api' : 'forbidden',
      `Linger cannot tell whether ${source.status.name} has ${type}/${name}: ${unread.what} could not be read. ${unread.reason}`,
    );
  const where = namespace ? ` in the namespace ${namespace}` : '';
  throw new LingerError(
    'not-found',
    `${source.status.name} has no ${type}/${name}${where}. Check the kind, the name and the namespace${source.cluster ? ', and the scope of the view' : ''}.`,
  );
}

function guessType({ apiVersion, kind, namespace }: ObjectRef): ResourceType {
  const singular = kind.toLowerCase();
  const plural = singular.replace(/(s|x|z|ch|sh)$/, '$1e').replace(/([^aeiou])y$/, '$1ie') + 's';
  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  const short = Object.hasOwn(SHORT_NAMES, kind) ? SHORT_NAMES[kind] : undefined;
  return {
    group: groupOf(apiVersion),
    version,
    kind,
    plural,
    singular,
    shortNames: short ? [short] : [],
    namespaced: namespace !== '',
    verbs: [],
    subresources: [],
  };
}
