// Whether a workload was installed together with the kind's CRD.
import { labelOf, refOf, type KubeObject } from '../../model/objects.ts';
import type { Clue, Program, SearchContext } from './clue.ts';
import { distinctiveWords, isSameProduct } from './names.ts';

const HELM_RELEASE = 'meta.helm.sh/release-name';
const OLM_PREFIX = 'operators.coreos.com/';

/** The namespaces that Helm and OLM say a CRD was installed from. */
export function releaseNamespaces(crd: KubeObject | undefined): string[] {
  const helm = crd?.metadata.annotations?.['meta.helm.sh/release-namespace'];
  const olm = olmLabels(crd).map((key) => key.slice(key.lastIndexOf('.') + 1));
  return [...(helm ? [helm] : []), ...olm].filter((name) => /^[a-z0-9-]+$/.test(name));
}

function olmLabels(object: KubeObject | undefined): string[] {
  return Object.keys(object?.metadata.labels ?? {}).filter((key) => key.startsWith(OLM_PREFIX));
}

export function releaseOf(object: KubeObject | undefined): string | undefined {
  const { annotations, labels } = object?.metadata ?? {};
  return annotations?.[HELM_RELEASE] ?? labels?.['app.kubernetes.io/instance'];
}

export function installClues({ workload }: Program, { crd, type, fromOtherProduct }: SearchContext): Clue[] {
  if (!workload || !crd || fromOtherProduct) return [];
  const object = refOf(crd);
  const same = (what: string, weight = 3): Clue[] => [
    { weight, source: 'install', text: `has the same ${what} as ${labelOf(object)}`, object },
  ];
  const ownersOf = (of: KubeObject): string[] => (of.metadata.ownerReferences ?? []).map(({ uid }) => uid);
  if (ownersOf(crd).some((uid) => ownersOf(workload).includes(uid))) return same('owner', 5);
  if (olmLabels(crd).some((key) => olmLabels(workload).includes(key))) return same('OLM operator', 4);

  // A product with several programs may label each CRD with the one that serves it.
  const labels = Object.entries(crd.metadata.labels ?? {}).flatMap(([key, value]) => {
    const [domain = '', name] = key.split('/');
    const isOwnLabel = name !== undefined && isSameProduct(domain, type.group);
    const theirs = workload.metadata.labels?.[key];
    const compares = theirs !== undefined && (isOwnLabel || key === 'app.kubernetes.io/component');
    return compares ? { key, value, theirs, isOwnLabel } : [];
  });
  const equal = labels.find(({ value, theirs, isOwnLabel }) => {
    return value === theirs && (isOwnLabel || distinctiveWords(value).length > 0);
  });
  if (equal) return same(`label ${equal.key}=${equal.value}`, 5);
  const other = labels.find(({ key, isOwnLabel }) => isOwnLabel && /provider|operator|controller/.test(key));
  if (other) {
    const text = `has the label ${other.key}=${other.theirs}, but the CRD has ${other.value}`;
    return [{ weight: -8, doubt: 'weak', text }];
  }
  const release = releaseOf(crd);
  return release !== undefined && release === releaseOf(workload) ? same(`release "${release}"`) : [];
}
