// Whether a condition, an Event or a write comes from the controller of a finalizer.
import type { KubeObject } from '../../model/objects.ts';
import { mayBeController } from '../../model/ownership.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { addersOf, isFromOtherProduct, isGenericManager, managersOf } from './managers.ts';
import { containsName, distinctiveWords, domainOf, productOf } from './names.ts';

export interface Reporter {
  /** The field managers of a part of the status. */
  managers: string[];
  /** Set for an Event, and empty if the Event does not name its reporting component. */
  component?: string;
}

/** How well a reporter fits the controller of a finalizer. A higher number is a better fit. */
export const FIT = {
  /** It has a name of its own, which nothing connects to the finalizer. */
  other: 0,
  unknown: 1,
  /** It is the controller of the kind, and the finalizer belongs to the kind's product. */
  kind: 2,
  /** Its name is that of the finalizer's product or workload. */
  name: 3,
  /** It is the field manager that added the finalizer. */
  adder: 4,
} as const;

export function fitOf(context: FinalizerContext, reporter: Reporter, workload?: KubeObject): number {
  const { ref, finalizer, catalogEntry } = context;
  const { component } = reporter;
  // Of the control plane's finalizers, only this one has a controller that reports errors on the object.
  if (catalogEntry?.controller?.builtIn)
    return finalizer === 'kubernetes.io/pv-controller' && component === 'persistentvolume-controller'
      ? FIT.name
      : FIT.other;

  const adders = addersOf(context);
  const managers = reporter.managers.filter((name) => adders.includes(name) || mayBeController(name));
  const names = [component ?? '', ...managers].filter((name) => !isGenericManager(name));
  if (managers.some((name) => adders.includes(name) && names.includes(name))) return FIT.adder;

  const domain = domainOf(finalizer);
  const products = [domain ? productOf(domain) : finalizer, workload?.metadata.name ?? '', ...adders]
    .flatMap((name) => distinctiveWords(name)[0] ?? [])
    .filter((word) => !isGenericManager(word) || word.length === 3);
  const isProduct = (name: string): boolean => products.some((word) => containsName(name, word));
  if ([...names, component ?? ''].some(isProduct)) return FIT.name;

  const isOwnKind = !isFromOtherProduct(context);
  const isNamedForKind = (name: string): boolean =>
    containsName(name.replace(/(reconciler|controller)$/i, ''), ref.kind);
  // Crossplane names the component `managed/KIND`, and cloud controllers `service-controller` or `ingress`.
  const servesKind = isOwnKind || containsName(finalizer, ref.kind) || catalogEntry !== undefined;
  const isKindsController = component ? isNamedForKind(component) : managers.some(isNamedForKind);
  if (
    servesKind &&
    isKindsController &&
    (isOwnKind || distinctiveWords(component ?? '').length <= 1 || component?.includes('/'))
  )
    return FIT.kind;

  if (component !== undefined) return names.includes(component) ? FIT.other : FIT.unknown;
  if (managers.some((name) => managersOf(context).includes(name)))
    return isOwnKind || catalogEntry ? FIT.kind : FIT.unknown;
  if (names.length > 0) return FIT.other;
  // A controller with a name of its own, which added the finalizer, would write the status under that name.
  if (managers.length > 0 && adders.some((name) => !isGenericManager(name))) return FIT.unknown;
  return isOwnKind && managers.length === reporter.managers.length ? FIT.kind : FIT.unknown;
}
