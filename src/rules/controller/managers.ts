// What the field managers in managedFields say about who the controller is.
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, type ManagedFieldsEntry } from '../../model/objects.ts';
import { fieldOwners, finalizerOwners, isDeployTool, mayBeController } from '../../model/ownership.ts';
import type { ControllerContext } from '../cause-context.ts';
import { distinctiveWords, domainOf, isSameProduct } from './names.ts';

/** The names that `go run`, `go test`, Delve and GoLand give to the binary that they build. */
export function isLocalProcess(manager: string): boolean {
  return /^(main|__debug_bin.*|.*\.test|_+\d*go_(build|test)_.*)(\.exe)?$/.test(manager);
}

/** Names of binaries and client libraries, which many unrelated controllers share. */
export function isGenericManager(manager: string): boolean {
  return (
    isLocalProcess(manager) ||
    distinctiveWords(manager).length === 0 ||
    /^(unknown|go-http-client|kopf|okhttp|fabric8.*|python.*|kubernetes java client|vert\.x.*|.{0,3})(\.exe)?$/i.test(
      manager,
    )
  );
}

/** One controller has another name in each version, and in each way to run it locally. */
export function isSameProgram(a: string, b: string): boolean {
  return (
    a.replace(/\d/g, '') === b.replace(/\d/g, '') ||
    ([a, b].some(isLocalProcess) && [a, b].every(isGenericManager))
  );
}

/**
 * Whether the finalizer belongs to another product than the kind. That is so for each finalizer on a built-in kind.
 * An operator framework has its own domain in the finalizers of all operators that are built with it.
 */
export function isFromOtherProduct({
  object,
  finalizer,
}: Pick<ControllerContext, 'object' | 'finalizer'>): boolean {
  const group = groupOf(object.apiVersion);
  const domain = domainOf(finalizer ?? '');
  if (!isCustomGroup(group)) return true;
  return domain !== undefined && !isFrameworkDomain(domain) && !isSameProduct(domain, group);
}

export function isFrameworkDomain(domain: string): boolean {
  return /^kopf\.|\.sdk\.operatorframework\.io$/.test(domain);
}

function namesOf(entries: ManagedFieldsEntry[]): string[] {
  return [...new Set(entries.flatMap(({ manager }) => manager || []))].sort();
}

/** Flux and Argo CD are deploy tools for most objects, and the controller of those whose status they write. */
export function statusWriters({ object }: ControllerContext): string[] {
  const entries = (object.metadata.managedFields ?? []).filter(({ fieldsV1 }) => at(fieldsV1, 'f:status'));
  return namesOf(entries).filter(mayBeController);
}

/** The field managers that added the finalizer for themselves, and not from a manifest or for another controller. */
export function addersOf(context: ControllerContext): string[] {
  const { object, finalizer } = context;
  if (finalizer === undefined) return [];
  const writers = statusWriters(context);
  const isOwnFinalizer = ({ manager = '', fieldsV1 }: ManagedFieldsEntry): boolean => {
    if (writers.includes(manager)) return true;
    // The controller of the owner created this object with a finalizer that the kind's controller removes.
    if (at(fieldsV1, 'f:metadata', 'f:ownerReferences') && !isFromOtherProduct(context)) return false;
    const [tool = manager] = distinctiveWords(manager);
    return !isDeployTool(manager) || (manager.endsWith('controller') && finalizer.includes(tool));
  };
  return namesOf(finalizerOwners(object.metadata, finalizer).filter(isOwnFinalizer));
}

/**
 * The field managers of the controller. For a finalizer, those that added it. For an object that is not ready, those
 * that say so. If there are none, those of the kind's own controller.
 */
export function managersOf(context: ControllerContext): string[] {
  if (!context.deletion) {
    const reporters = namesOf(fieldOwners(context.object, ['status', ...context.notReady.path]));
    return statusWriters(context).filter((name) => reporters.length === 0 || reporters.includes(name));
  }
  const adders = addersOf(context);
  return adders.length > 0 || isFromOtherProduct(context) ? adders : statusWriters(context);
}
