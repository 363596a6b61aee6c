import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import { isStuck, refOf } from '../../model/objects.ts';
import type { ObjectContext } from '../cause-context.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { awaitsKubelet, forceDelete } from './grace-period.ts';

export async function nodeUnreachable(subject: ObjectContext): Promise<Finding[]> {
  const { object, facts, deletion } = subject;
  const name = textAt(object, 'spec', 'nodeName');
  if (!awaitsKubelet(object) || !name) return [];
  if (facts.background && !isStuck(deletion, facts.now, facts.settings.stuckAfterSeconds)) return [];
  const node = await facts.get('Node', '', name);
  const force = forceDelete(subject, 'If the machine still runs, two copies may write to the same data');
  if (node === null) {
    return [
      cause(subject, {
        rule: 'node-unreachable',
        message: `Node ${name} no longer exists`,
        confidence: 'confirmed',
        evidence: [
          { text: `The Pod is bound to Node ${name}, so no kubelet is left to confirm that it stopped` },
        ],
        fixes: [{ text: 'Wait a minute: the control plane collects the Pods of a deleted Node' }, force],
      }),
    ];
  }
  const ready = conditionsOf(node).find(({ type }) => type === 'Ready');
  const taint = listAt(node, 'spec', 'taints').find(
    (each) => textAt(each, 'key') === 'node.kubernetes.io/unreachable',
  );
  if (!node || (ready ? ready.status === 'True' : !taint)) return [];
  const ref = refOf(node);
  const reporting = ready?.status === 'False';
  return [
    cause(subject, {
      rule: 'node-unreachable',
      message: `Node ${name} is ${reporting ? 'not ready' : 'unreachable'}`,
      confidence: reporting ? 'likely' : 'confirmed',
      evidence: [
        ...(ready ? [quoteCondition(ready, ref)] : []),
        ...(taint ? [{ text: 'It has the taint node.kubernetes.io/unreachable', object: ref }] : []),
        { text: 'Only its kubelet can confirm that the Pod has stopped' },
      ],
      fixes: [
        { text: 'Bring the Node back', command: kubectl('describe', ref) },
        {
          text: 'Once you know that the machine is off, mark it out of service: its Pods and volumes are released',
          command: [
            'kubectl',
            'taint',
            'node',
            name,
            'node.kubernetes.io/out-of-service=nodeshutdown:NoExecute',
          ],
        },
        force,
      ],
    }),
  ];
}
