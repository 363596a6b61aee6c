import { conditionsOf } from '../../model/conditions.ts';
import type { Finding } from '../../model/findings.ts';
import { listAt, textAt } from '../../model/json.ts';
import { isStuck, refOf } from '../../model/objects.ts';
import { awaitsKubelet } from '../../model/pods.ts';
import type { ObjectContext } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause, kubectl, quoteCondition } from '../shared/finding-parts.ts';
import { forceDeletePodFix } from '../shared/forcing-fixes.ts';

const ID = 'node-unreachable';

export const nodeUnreachable: Rule = {
  id: ID,
  group: 'waiting',
  severity: 'cause',
  lasts: 'while-true',
  summary: 'The Node of a Pod is not ready, or is gone.',
  explanation: [
    'Only the kubelet can confirm that a Pod has stopped. The Node of this Pod is not ready or no longer exists, so that confirmation does not come.',
  ],
  fix: 'Get the Node running again. If you are sure that the machine is off, add the taint `node.kubernetes.io/out-of-service` to the Node. If you force-delete the Pod while the machine still runs, two copies of the Pod may write to the same data.',
  causes: { objectBlocker: check },
};

async function check(context: ObjectContext): Promise<Finding[]> {
  const { object, facts, deletion } = context;
  const name = textAt(object, 'spec', 'nodeName');
  if (!awaitsKubelet(object) || !name) return [];
  if (facts.background && !isStuck(deletion, facts.now, facts.settings)) return [];
  const node = await facts.get('Node', '', name);
  const force = forceDeletePodFix(
    context,
    'If the machine still runs, two copies may write to the same data',
  );
  if (node === null) {
    return [
      cause(context, {
        rule: ID,
        verdict: { words: 'Node is gone', subject: name },
        message: `Node ${name} no longer exists`,
        confidence: 'confirmed',
        evidence: [
          { text: `The Pod is bound to Node ${name}, so no kubelet is left to confirm that it stopped` },
        ],
        fixes: [{ text: 'Wait a minute: the control plane deletes the Pods of a deleted Node' }, force],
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
    cause(context, {
      rule: ID,
      verdict: { words: `Node is ${reporting ? 'not ready' : 'unreachable'}`, subject: name },
      message: `Node ${name} is ${reporting ? 'not ready' : 'unreachable'}`,
      confidence: reporting ? 'likely' : 'confirmed',
      evidence: [
        ...(ready ? [quoteCondition(ready, ref)] : []),
        ...(taint ? [{ text: 'It has the taint node.kubernetes.io/unreachable', object: ref }] : []),
        { text: 'Only its kubelet can confirm that the Pod has stopped' },
      ],
      fixes: [
        { text: 'Get the Node running again', command: kubectl('describe', ref) },
        {
          text: 'If you are sure that the machine is off, mark the Node as out of service. Kubernetes then deletes its Pods and detaches its volumes',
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
