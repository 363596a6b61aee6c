// What is known about the controller before any workload is looked at.
import { groupOf, isCustomGroup, kindKey, type KubeObject, type ResourceType } from '../../model/objects.ts';
import { accessOf, isDefaultRole, resourceNamesIn, type Access, type Rbac } from '../../model/rbac.ts';
import type { ControllerHints } from '../catalog-entry.ts';
import type { ControllerContext } from '../cause-context.ts';
import { addersOf, isFrameworkDomain, isFromOtherProduct, managersOf, statusWriters } from './managers.ts';
import { domainOf } from './names.ts';

/** It names a namespace or an object only where a role does, so that one search serves many objects. */
export interface ControllerQuery {
  type: Pick<ResourceType, 'group' | 'plural' | 'kind'>;
  namespace: string;
  name: string;
  /** Empty in a search for the controller of the kind itself. */
  finalizer: string;
  /** The domain of the controller's product: that of the finalizer, or else the API group of a custom kind. */
  domain: string | undefined;
  fromOtherProduct: boolean;
  managers: string[];
  /**
   * Who added the finalizer. `controller` is the field manager that writes the status, or any controller
   * while there is no status. `nobody` is a manifest, a webhook, or the controller of the object's owner.
   */
  addedBy: 'controller' | 'second controller' | 'nobody';
  /** One of `managers` has written to `/status`, so the controller must be allowed to. */
  writesStatus: boolean;
  hints: ControllerHints;
}

export async function queryFor(context: ControllerContext, rbac: Rbac): Promise<ControllerQuery> {
  const { facts, ref, object, finalizer = '' } = context;
  const kind = kindKey(ref);
  const { group, plural } = facts.typeOf(kind) ?? {
    group: groupOf(ref.apiVersion),
    plural: `${ref.kind.toLowerCase()}s`,
  };
  const type = { group, plural, kind: ref.kind };
  const { namespaces, names } = await facts.cached(`named in roles ${kind}`, () => {
    const grants = rbac.grants.filter(({ role }) => !isDefaultRole(role) && accessOf(role, type).any);
    return Promise.resolve({
      namespaces: new Set(grants.map(({ binding }) => binding.metadata.namespace)),
      names: new Set(rbac.grants.flatMap(({ role }) => resourceNamesIn(role))),
    });
  });
  const dependsOnNamespace = !rbac.complete || names.has(ref.name) || namespaces.has(ref.namespace);
  const [managers, writers] = [managersOf(context), statusWriters(context)];
  const adders = finalizer ? addersOf(context) : managers;
  const isSecond = writers.length > 0 && !adders.some((manager) => writers.includes(manager));
  const domain = domainOf(finalizer);
  return {
    type,
    namespace: dependsOnNamespace ? ref.namespace : '',
    name: names.has(ref.name) ? ref.name : '',
    finalizer,
    domain: domain && !isFrameworkDomain(domain) ? domain : isCustomGroup(group) ? group : undefined,
    fromOtherProduct: isFromOtherProduct(context),
    managers,
    addedBy: adders.length === 0 ? 'nobody' : isSecond ? 'second controller' : 'controller',
    writesStatus: (object.metadata.managedFields ?? []).some(
      ({ manager = '', subresource }) => subresource === 'status' && managers.includes(manager),
    ),
    hints: context.catalogEntry?.controller ?? {},
  };
}

/** What a role allows for the kind. A controller that has no finalizer to remove may need to write only the status. */
export function accessFor(role: KubeObject, { type, name, finalizer }: ControllerQuery): Access {
  const access = accessOf(role, type, name);
  return finalizer ? access : { ...access, writes: access.writes ?? access.status };
}
