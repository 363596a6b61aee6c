import type { Finding } from '../../model/findings.ts';
import type { ObjectContext } from '../cause-context.ts';
import { cause } from '../shared/finding-parts.ts';

/** Also for an object that is not terminating: a forced namespace strands those too. */
export async function namespaceMissing(subject: Pick<ObjectContext, 'facts' | 'ref'>): Promise<Finding[]> {
  const { namespace } = subject.ref;
  return namespace && (await subject.facts.hasNamespace(namespace)) === false ? [strandedIn(subject)] : [];
}

export function strandedIn(subject: Pick<ObjectContext, 'ref'>): Finding {
  const { namespace } = subject.ref;
  return cause(subject, {
    rule: 'namespace-missing',
    message: `Namespace ${namespace} is gone, so nothing in it can be updated`,
    confidence: 'confirmed',
    evidence: [
      { text: `The object is still stored, but the API server has no Namespace ${namespace}` },
      { text: 'That happens when a namespace is finalized by force while it still has content' },
    ],
    fixes: [
      {
        text: 'Create the namespace again, resolve what is in it, then delete it normally',
        command: ['kubectl', 'create', 'namespace', namespace],
      },
    ],
  });
}
