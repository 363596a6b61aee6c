import type { Finding } from '../../model/findings.ts';
import { refOf } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import { listNames } from '../../text/format.ts';
import { domainOf, isSameProduct } from '../controller/names.ts';
import type { Rule } from '../rule.ts';
import type { WriteInput } from '../warning-inputs.ts';

const ID = 'finalizer-wiped';

export const finalizerWiped: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A write by another client dropped a finalizer.',
  explanation: [
    'A client that does not own the finalizer dropped it from an object that is not being deleted. Usually the client replaced the object, or patched the whole list of finalizers. When the object is deleted, the cleanup of that finalizer will be skipped.',
    'On a terminating object that it watches, Linger reports one write that drops the finalizers of different controllers together, since a controller removes only its own. Usually a controller or a person emptied the whole list.',
    'Linger does not report an owner that removes its own finalizer. If a write changes nothing else, Kubernetes does not record its writer, so that write appears only on the timeline.',
  ],
  fix: 'Let the controller add the finalizer again before the object is deleted. Make the other client patch only the fields that it changes.',
  warnings: { write: (input) => [...checkLiveObject(input), ...checkTerminatingObject(input)] },
};

/** Kubernetes records no writer for a write that only removes a finalizer, so such a write is not reported. */
function checkLiveObject({ change: { before, object, event, writer, request } }: WriteInput): Finding[] {
  const { manager } = writer;
  // During a gap in the history, the owner may have removed the finalizer before another client wrote.
  if (
    event !== 'modified' ||
    manager === undefined ||
    manager === 'linger' ||
    object.metadata.deletionTimestamp
  )
    return [];
  const reportsStatus = before.metadata.managedFields?.some(
    (entry) => entry.manager === manager && entry.subresource === 'status',
  );
  return [...new Set(before.metadata.finalizers)].flatMap((finalizer): Finding[] => {
    if (object.metadata.finalizers?.includes(finalizer)) return [];
    const owners = finalizerOwners(before.metadata, finalizer).map((entry) => entry.manager ?? '');
    if (owners.includes(manager)) return [];
    // A finalizer that came with the manifest, or from a webhook, may be removed by its controller.
    if (owners.length === 0 ? !isDeployTool(manager) : reportsStatus && owners.every(isDeployTool)) return [];
    return [
      {
        rule: ID,
        severity: 'warning',
        message: `finalizer ${finalizer} was dropped by a write from "${manager}"`,
        confidence: owners.length === 0 ? 'possible' : request ? 'confirmed' : 'likely',
        evidence: [
          {
            text:
              owners.length > 0
                ? `"${owners.join('", "')}" had added it, and the object is not being deleted.`
                : 'The object is not being deleted.',
          },
          { text: 'Unless it is added again, deleting the object will skip its cleanup.' },
        ],
        object: refOf(object),
        finalizer,
        manager,
        fixes: [
          {
            text: `Let its controller add it again before the object is deleted. "${manager}" should patch only what it changes, and not replace the object or its list of finalizers.`,
          },
        ],
      },
    ];
  });
}

/** The DELETED event still lists the finalizers that the last write removed. */
function checkTerminatingObject({
  change: { before, object, event, inferred, request, writer },
}: WriteInput): Finding[] {
  // Only a watch shows every write, and so that no other write removed one of them.
  if (inferred || request || event === 'listed' || !before.metadata.deletionTimestamp) return [];
  const [held, left] =
    event === 'deleted' ? [object.metadata, []] : [before.metadata, object.metadata.finalizers ?? []];
  const dropped = [...new Set(held.finalizers)].filter((name) => !left.includes(name));
  const owned = dropped.flatMap((finalizer) => {
    const manager = finalizerOwners(before.metadata, finalizer)[0]?.manager;
    return manager && !isDeployTool(manager) ? { finalizer, manager, domain: domainOf(finalizer) } : [];
  });
  // One controller may write under two names, or use two domains, but hardly both.
  const hasTwoControllers = owned.some((a) =>
    owned.some((b) => a.manager !== b.manager && !isSameProduct(a.domain ?? '', b.domain ?? '')),
  );
  if (!hasTwoControllers) return [];
  return [
    {
      rule: ID,
      severity: 'warning',
      message: `finalizers ${listNames(dropped)} were dropped by one write${writer.manager ? ` from "${writer.manager}"` : ''}`,
      confidence: 'likely',
      evidence: [
        ...owned.map(({ finalizer, manager }) => ({ text: `"${manager}" had added ${finalizer}.` })),
        {
          text: 'A controller removes only its own finalizer, so the cleanup of the others was probably skipped.',
        },
      ],
      object: refOf(object),
      field: 'metadata.finalizers',
      fixes: [
        {
          text: 'Check what those cleanups should have deleted. Remove a finalizer with a patch of that one entry, and do not replace the list.',
        },
      ],
    },
  ];
}
