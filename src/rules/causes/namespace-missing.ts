import type { Finding } from '../../model/findings.ts';
import type { ObjectContext, RefContext, Refusal } from '../cause-context.ts';
import type { Rule } from '../rule.ts';
import { cause } from '../shared/finding-parts.ts';

const ID = 'namespace-missing';

export const namespaceMissing: Rule = {
  id: ID,
  group: 'api',
  severity: 'cause',
  otherSeverities: ['warning'],
  lasts: 'while-true',
  summary: 'The object still exists, but its Namespace is gone.',
  explanation: [
    'The Namespace was finalized by force while this object was still in it. The API server refuses every update of the object. For an object that is not terminating, this finding is a warning.',
  ],
  fix: 'Create the Namespace again, fix the causes of the objects in it, and then delete the Namespace normally.',
  causes: { unwritable: check, refusal: checkRefusal, liveObject: checkLiveObject },
};

async function check(context: RefContext): Promise<Finding[]> {
  const { namespace } = context.ref;
  return namespace && (await context.facts.hasNamespace(namespace)) === false ? [findingFor(context)] : [];
}

async function checkLiveObject(context: RefContext): Promise<Finding[]> {
  return (await check(context)).map((finding) => ({ ...finding, severity: 'warning' }));
}

/** The API server answers a write in a missing namespace with 404. A webhook can answer with 404 too. */
function checkRefusal(context: RefContext, { status, message }: Refusal): Finding[] {
  return status === 404 && !message.includes('webhook') ? [findingFor(context)] : [];
}

function findingFor(context: Pick<ObjectContext, 'ref'>): Finding {
  const { namespace } = context.ref;
  return cause(context, {
    rule: ID,
    verdict: { words: 'namespace is gone', subject: namespace },
    message: `Namespace ${namespace} is gone, so nothing in it can be updated`,
    confidence: 'confirmed',
    evidence: [
      { text: `The object is still stored, but the API server has no Namespace ${namespace}` },
      { text: 'That happens when a namespace is finalized by force while it still has content' },
    ],
    fixes: [
      {
        text: 'Create the namespace again, fix what blocks the objects in it, and then delete it normally',
        command: ['kubectl', 'create', 'namespace', namespace],
      },
    ],
  });
}
