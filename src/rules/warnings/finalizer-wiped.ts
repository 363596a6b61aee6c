import type { Finding } from '../../model/findings.ts';
import { refOf } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool, mayBeController } from '../../model/ownership.ts';
import { listNames } from '../../text/format.ts';
import { isFromOtherProduct, isSameProgram } from '../controller/managers.ts';
import { domainOf, isSameProduct } from '../controller/names.ts';
import type { Rule } from '../rule.ts';
import { requestEvidence } from '../shared/audited-request.ts';
import {
  byManager,
  finalizerField,
  isControlPlane,
  repeatFinding,
  timesIn,
} from '../shared/repeated-writes.ts';
import type { SlowRepeatsInput, WriteInput } from '../warning-inputs.ts';

const ID = 'finalizer-wiped';
const MIN_ROUNDS = 3;
/** A controller that sees its finalizer go puts it back within this time. */
const PUT_BACK_MS = 2000;

export const finalizerWiped: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'until-fixed',
  summary: 'A write by another client dropped a finalizer.',
  explanation: [
    'A client that does not own the finalizer dropped it from an object that is not being deleted. Usually the client replaced the object, or patched the whole list of finalizers. When the object is deleted, the cleanup of that finalizer will be skipped.',
    'On a terminating object that it watches, Linger reports one write that drops the finalizers of different controllers together, since a controller removes only its own. Usually a controller or a person emptied the whole list. Under `linger run`, which sees that write, it is `confirmed`.',
    'Linger does not report an owner that removes its own finalizer. If a write changes nothing else, Kubernetes does not record its writer, so one such write appears only on the timeline.',
    `A finalizer that is dropped and put back ${MIN_ROUNDS} times, with pauses of up to 30 minutes, is a fight. That finding stays although the finalizer is back. If nothing records who drops it, it is \`possible\`, and the owner must have put it back at once each time.`,
  ],
  fix: 'Let the controller add the finalizer again before the object is deleted. Make the other client patch only the fields that it changes.',
  warnings: {
    write: (input) => [...checkLiveObject(input), ...checkTerminatingObject(input)],
    slowRepeats: checkRepeats,
  },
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
    // An operator that added the finalizer as "manager" in a Pod removes it as "main" under `go run`.
    const mayBeOwner = owners.some((owner) => isSameProgram(owner, manager));
    if (mayBeOwner && !isFromOtherProduct({ object, finalizer })) return [];
    // A finalizer that came with the manifest, or from a webhook, may be removed by its controller.
    if (owners.length === 0 ? !isDeployTool(manager) : reportsStatus && owners.every(isDeployTool)) return [];
    return [
      {
        rule: ID,
        severity: 'warning',
        message: `finalizer ${finalizer} was dropped by a write from "${manager}"`,
        confidence: owners.length === 0 || mayBeOwner ? 'possible' : request ? 'confirmed' : 'likely',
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

function checkRepeats({ change: { before, object }, writesTo }: SlowRepeatsInput): Finding[] {
  const added = (object.metadata.finalizers ?? []).filter(
    (name) => !before.metadata.finalizers?.includes(name),
  );
  return added.flatMap((finalizer) => {
    const writes = writesTo(finalizerField(finalizer)).slice(-2 * MIN_ROUNDS);
    const { drops = [], returns = [] } = Object.groupBy(writes, ({ to }) =>
      to === '' ? 'drops' : 'returns',
    );
    const owner = returns[0]?.manager;
    if (
      owner === undefined ||
      drops.length !== MIN_ROUNDS ||
      returns.some(({ manager }) => manager !== owner) ||
      drops.some(({ manager }) => manager === owner || manager === 'linger') ||
      // A deploy tool keeps applying the finalizer in its manifest, which the controller is free to remove.
      !mayBeController(owner)
    )
      return [];
    const manager = drops.findLast((drop) => drop.manager !== undefined)?.manager;
    // An owner also removes and adds its own finalizer, as the object goes out of use and into use again.
    const absences = drops.map(({ time }, round) => (returns[round]?.time ?? Infinity) - time);
    const holds = drops.slice(1).map(({ time }, round) => time - (returns[round]?.time ?? Infinity));
    const isPutBackAtOnce = Math.max(...absences) <= Math.min(PUT_BACK_MS, Math.min(...holds) / 10);
    if (manager === undefined && (!isPutBackAtOnce || isControlPlane(owner))) return [];
    return repeatFinding(object, {
      rule: ID,
      confidence: manager === undefined ? 'possible' : 'likely',
      message: `finalizer ${finalizer} keeps being dropped${byManager(manager)}, and "${owner}" puts it back`,
      evidence: [
        { text: `That happened ${timesIn(MIN_ROUNDS, writes)}.` },
        ...(manager === undefined
          ? [
              {
                text: 'Kubernetes does not record who removes a finalizer. An audit log would name the client.',
              },
            ]
          : []),
        { text: 'If the object is deleted while the finalizer is missing, its cleanup is skipped.' },
      ],
      finalizer,
      manager,
      fixes: [
        {
          text: 'Make the other client patch only what it changes, and not replace the object or its list of finalizers.',
        },
      ],
    });
  });
}

/** The DELETED event still lists the finalizers that the last write removed. */
function checkTerminatingObject({
  change: { before, object, event, inferred, request, writer },
}: WriteInput): Finding[] {
  // Only a watch shows every write, and so that no other write removed one of them.
  const isWatched = !request || request.proxied !== undefined;
  if (inferred || !isWatched || event === 'listed' || !before.metadata.deletionTimestamp) return [];
  const held = (event === 'deleted' && !request ? object : before).metadata;
  const left = event === 'deleted' ? [] : (object.metadata.finalizers ?? []);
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
      confidence: request ? 'confirmed' : 'likely',
      evidence: [
        ...(request ? [requestEvidence(request, 'it removed them together')] : []),
        ...owned.map(({ finalizer, manager }) => ({ text: `"${manager}" had added ${finalizer}.` })),
        {
          text: 'A controller removes only its own finalizer, so the cleanup of the others was probably skipped.',
        },
      ],
      object: refOf(object),
      field: 'metadata.finalizers',
      ...(request && { manager: writer.manager }),
      fixes: [
        {
          text: 'Check what those cleanups should have deleted. Remove a finalizer with a patch of that one entry, and do not replace the list.',
        },
      ],
    },
  ];
}
