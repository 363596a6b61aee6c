import { conditionsOf } from '../../model/conditions.ts';
import { overdueAt } from '../../model/deadlines.ts';
import type { Finding } from '../../model/findings.ts';
import {
  conditionGenerations,
  laggingGeneration,
  specWrittenAt,
  statusWrittenAt,
} from '../../model/generations.ts';
import { refOf } from '../../model/objects.ts';
import { duration } from '../../text/format.ts';
import type { Rule } from '../rule.ts';
import type { ObjectInput } from '../warning-inputs.ts';

const ID = 'stale-generation';

export const staleGeneration: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  lasts: 'while-true',
  summary: 'observedGeneration stays behind generation.',
  explanation: [
    '`status.observedGeneration` is lower than `metadata.generation`. Linger reports this when the status was written after the spec changed and does not say that work is in progress. It also reports it when the difference has lasted for `linger.stuckAfterSeconds` (`--stuck-after`). `kubectl wait` and health checks time out on such an object.',
    'A delete increases `generation` by one, which does not count. Suspended and paused objects are not reported.',
  ],
  fix: 'Check that the controller is running, and make it set `observedGeneration` in every reconcile.',
  warnings: {
    object: check,
    // No single write causes the difference, and it does no harm once the status has caught up.
    transient: true,
  },
};

function check({ object, schema, now, settings, generationChangedAt }: ObjectInput): Finding[] {
  const observed = laggingGeneration(object);
  if (observed === undefined) return [];
  const { generation = 0 } = object.metadata;
  // With no status subresource, writing the status raises the generation itself.
  if (
    schema?.statusSubresource === false &&
    observed >= generation - (object.metadata.deletionTimestamp ? 2 : 1)
  )
    return [];
  const changed = generationChangedAt ?? (specWrittenAt(object) || now);
  const working =
    conditionGenerations(object).includes(generation) ||
    conditionsOf(object).some(
      ({ type, status }) =>
        status === 'Unknown' ||
        (/^(Reconciling|Progressing)$/.test(type)
          ? status === 'True'
          : type === 'Ready' && status === 'False'),
    );
  const writtenSince = statusWrittenAt(object) > changed;
  if (now < overdueAt(changed, settings) && (working || !writtenSince)) return [];
  return [
    {
      rule: ID,
      severity: 'warning',
      message: `observedGeneration stays at ${observed} while generation is ${generation}`,
      confidence: writtenSince ? 'likely' : 'possible',
      evidence: [
        { text: `The spec last changed ${duration(now - changed)} ago.` },
        {
          text: writtenSince
            ? 'The status was written after that, but observedGeneration is still behind.'
            : 'The status has not been written since.',
        },
      ],
      object: refOf(object),
      field: 'status.observedGeneration',
      fixes: [
        {
          text: writtenSince
            ? 'Set observedGeneration on every reconcile: kubectl wait and health checks rely on it.'
            : 'Check that the controller is running and sees this object.',
        },
      ],
    },
  ];
}
