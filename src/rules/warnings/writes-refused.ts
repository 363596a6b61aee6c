import type { Finding } from '../../model/findings.ts';
import { mayBeController } from '../../model/ownership.ts';
import { capitalize } from '../../text/format.ts';
import type { FinalizerContext } from '../cause-context.ts';
import { isBuiltInFinalizer } from '../controller/identify.ts';
import { isFromOtherProduct, isGenericManager, managersOf } from '../controller/managers.ts';
import { MIN_CONFLICTS } from '../controller/wording.ts';
import type { Rule } from '../rule.ts';
import { isOperatorOnClientLibrary, keepsFailing, refusalEvidence } from '../shared/audited-request.ts';
import { cause } from '../shared/finding-parts.ts';
import { isControlPlane } from '../shared/repeated-writes.ts';
import type { RefusalsInput } from '../warning-inputs.ts';

const ID = 'writes-refused';

export const writesRefused: Rule = {
  id: ID,
  group: 'writes',
  severity: 'warning',
  otherSeverities: ['cause'],
  lasts: 'while-repeating',
  summary: 'The API server keeps refusing the writes of a client.',
  explanation: [
    `One client's write to one object got the same 400, 403, 409, 422 or 500 ten times in a row. Five times are enough if they took 10 seconds or more, except for conflicts. The finding quotes the server, and names the usual mistake: a finalizer added to a terminating object, a create that carries a resourceVersion, or a stale copy. Only \`linger run\` or an audit log shows this.`,
    'If the object is terminating and the client is the controller of a finalizer, this is a cause of the stuck deletion.',
    'Linger does not report a write that succeeds within a minute after all, a create of an object that already exists or in a terminating namespace, or a write by a person or by Kubernetes itself.',
  ],
  fix: "Fix what the server's message names. The controller retries by itself.",
  warnings: { refusals: check, graceMs: 60_000 },
  causes: { controllerFault: checkStuckFinalizer, isGuess: ({ confidence }) => confidence === 'possible' },
};

/** A 404 and a 429 are normal answers, and the codes above 500 say that the server is unwell. */
const CODES = [400, 403, 409, 422, 500];
/** Any controller gets these while the namespace or the CRD of its objects is deleted. */
const SHUTTING_DOWN = /is being terminated$|custom resource definition is terminating/;
const NEW_FINALIZER = /no new finalizers can be added.*?(?:\{"([^"]+)"|$)/;

/** The first that fits the code, the reason and the message is the mistake. */
const MISTAKES: [answer: RegExp, mistake: string, fix: string][] = [
  [
    NEW_FINALIZER,
    'it adds a finalizer to a terminating object',
    'Add the finalizer only while deletionTimestamp is not set, and remove one with a patch of that entry.',
  ],
  [
    /resourceVersion should not be set/,
    'the new object has a resourceVersion',
    'Build a new object for the create, or clear its resourceVersion and uid. Do not reuse one that was read.',
  ],
  [
    /resourceVersion.*must be specified for an update/,
    'the object has no resourceVersion',
    'Read the object, change that copy and send it back. Or use a patch.',
  ],
  [
    /^409 .*Apply failed/,
    'another manager owns a field',
    'Leave that field out of the apply, or force the ownership if the field is yours.',
  ],
  [
    /^409 Conflict/,
    'it sends a stale copy',
    'Read the object again before each attempt, and go on with the object that each write returns. Or use a patch.',
  ],
  [
    /failed calling webhook/,
    'a webhook does not answer',
    'Get the webhook running, or remove its configuration.',
  ],
  [
    /admission webhook|ValidatingAdmissionPolicy/,
    'admission denies it',
    'Change the write so that it passes, or exempt the controller.',
  ],
  [
    /^403 .* cannot \w+ resource/,
    'RBAC does not allow it',
    "Add the verb and the resource to the controller's role.",
  ],
  [
    /^422 .*(immutable|may not change|updates to .* are forbidden)/,
    'it changes an immutable field',
    'Keep the live value of that field, or delete the object and create it again.',
  ],
];

function check(input: RefusalsInput): Finding[] {
  const { ref, request, refusal, count } = input;
  const { code, reason, message } = refusal;
  const { manager = '', subresource } = request.writer;
  if (!CODES.includes(code) || reason === 'AlreadyExists' || SHUTTING_DOWN.test(message)) return [];
  if (isControlPlane(manager) || !(mayBeController(manager) || isOperatorOnClientLibrary(request))) return [];
  if (code === 409 ? count < MIN_CONFLICTS : !keepsFailing(input)) return [];

  const answer = `${code}${reason && ` ${reason}`}`;
  const [, mistake, fix = writesRefused.fix] =
    MISTAKES.find(([pattern]) => pattern.test(`${answer} ${message}`)) ?? [];
  const finalizer = NEW_FINALIZER.exec(message)?.[1];
  return [
    {
      rule: ID,
      severity: 'warning',
      message: `the ${request.verb}${subresource ? ` of /${subresource}` : ''} by "${manager}" keeps being refused (${answer})${mistake ? `: ${mistake}` : ''}`,
      confidence: 'confirmed',
      evidence: [refusalEvidence(input)],
      object: ref,
      ...(finalizer && { finalizer }),
      manager,
      fixes: [{ text: fix }],
    },
  ];
}

/** The cause of a stuck deletion: the controller of the finalizer cannot write the object as it is now. */
function checkStuckFinalizer(context: FinalizerContext): Finding[] {
  const { facts, object, ref } = context;
  if (isBuiltInFinalizer(context)) return [];
  const refused = facts
    .warnings(ref.uid)
    .filter(
      ({ rule, resourceVersion }) => rule === ID && resourceVersion === object.metadata.resourceVersion,
    );
  if (refused.length === 0) return [];
  const managers = managersOf(context);
  const own = refused.find(({ manager = '' }) => managers.includes(manager));
  const warning = own ?? (managers.length === 0 ? refused[0] : undefined);
  if (!warning) return [];
  const { message, evidence, manager = '', fixes } = warning;
  // Unrelated controllers share a name such as "manager".
  const mayBeAnother =
    isGenericManager(manager) && isFromOtherProduct(context) && new Set(object.metadata.finalizers).size > 1;
  const isSure = own !== undefined && !mayBeAnother;
  return [
    cause(context, {
      rule: ID,
      verdict: { words: 'writes are refused', subject: manager },
      message: capitalize(message),
      confidence: isSure ? 'likely' : 'possible',
      evidence: [
        ...evidence,
        {
          text: isSure
            ? `"${manager}" is the field manager of this finalizer's controller`
            : `Linger cannot tell whether "${manager}" is the controller of this finalizer`,
        },
      ],
      manager,
      fixes,
    }),
  ];
}
