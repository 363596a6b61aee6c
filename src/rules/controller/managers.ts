// What the field managers in managedFields say about who the controller is.
import { at } from '../../model/json.ts';
import { groupOf, isCustomGroup, type ManagedFieldsEntry } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import type { FinalizerContext } from '../cause-context.ts';

/** Names of binaries and client libraries, which many unrelated controllers share. */
export function isGenericManager(manager: string): boolean {
  return /^((controller-?)?manager|controller|operator|main|app|server|unknown|go-http-client|kopf|okhttp|fabric8.*|python.*|__debug.*|.*\.test|.{0,3})(\.exe)?$/i.test(
    manager,
  );
}

/** The field managers that added the finalizer. If there are none, those that write the status of a custom resource. */
export function managersOf({ object, finalizer }: FinalizerContext): string[] {
  const names = (entries: ManagedFieldsEntry[]): string[] => [
    ...new Set(entries.flatMap(({ manager }) => (manager && !isDeployTool(manager) ? manager : []))),
  ];
  const owners = names(finalizerOwners(object.metadata, finalizer));
  if (owners.length > 0 || !isCustomGroup(groupOf(object.apiVersion))) return owners.sort();
  return names(
    (object.metadata.managedFields ?? []).filter((entry) => at(entry.fieldsV1, 'f:status')),
  ).sort();
}

/** Whether one field manager with a distinctive name added the finalizer, and another writes the status. */
export function isAddedByOtherController(context: FinalizerContext): boolean {
  const managers = managersOf(context);
  const writers = (context.object.metadata.managedFields ?? []).filter((entry) =>
    at(entry.fieldsV1, 'f:status'),
  );
  return (
    managers.some((manager) => !isGenericManager(manager)) &&
    writers.length > 0 &&
    writers.every(({ manager = '' }) => !managers.includes(manager) && !isDeployTool(manager))
  );
}
