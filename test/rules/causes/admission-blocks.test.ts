import { checkerService, deleted, deployment, make, operator, stuck, webhook, widget } from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, offersWrites, ruleTable } from '../table.ts';

const refused = (status, message, others = []) =>
  why(stuck(), [operator(), webhook(), ...others], { dryRun: { status, message } });
const withoutDryRun = (others, object = stuck()) => why(object, [operator(), ...others]);
const endpoints = (ready) =>
  make('discovery.k8s.io/v1', 'EndpointSlice', 'ops/checker', {
    metadata: { labels: { 'kubernetes.io/service-name': 'checker' } },
    endpoints: [{ conditions: { ready } }],
  });

ruleTable('admission-blocks', {
  finds: [
    [
      'a webhook that denies, and does not offer the removal',
      refused(403, 'admission webhook "check.acme.test" denied the request'),
      {
        message: 'Webhook check.acme.test denies the change',
        confidence: 'confirmed',
        fixes: offersWrites(),
      },
    ],
    [
      'a webhook that cannot be called, and follows it to its Deployment',
      refused(500, 'failed calling webhook "check.acme.test"', [
        checkerService(),
        deployment('checker', { replicas: 0 }),
      ]),
      { message: 'Webhook check.acme.test cannot be reached' },
      { rule: 'controller-down', message: 'Deployment ops/checker is scaled to 0' },
    ],
    [
      'a policy, although its message says that the object is invalid',
      refused(
        422,
        "Widget w is invalid: ValidatingAdmissionPolicy 'frozen' with binding 'all' denied request",
      ),
      { message: 'Admission policy frozen denies the change' },
    ],
    [
      'a refusal that names nothing',
      refused(400, 'no'),
      { message: 'The API server refuses to update it', confidence: 'likely' },
    ],
    ['without a dry run, a webhook with no Service', withoutDryRun([webhook()]), { confidence: 'likely' }],
    [
      'without a dry run, a webhook with no ready endpoint',
      withoutDryRun([webhook(), checkerService(), endpoints(false)]),
      { evidence: mentions('has no ready endpoint') },
    ],
  ],
  ignores: [
    [
      'a webhook that the dry run passed',
      why(stuck(), [operator(), webhook()], { dryRun: null }),
      'controller-silent',
    ],
    [
      'a webhook with a ready endpoint',
      withoutDryRun([webhook(), checkerService(), endpoints(true)]),
      'controller-silent',
    ],
    ['a webhook that may fail', withoutDryRun([webhook({ failurePolicy: 'Ignore' })]), 'controller-silent'],
    [
      'a webhook for other objects',
      withoutDryRun([webhook({ objectSelector: { matchLabels: { tier: 'gold' } } })]),
      'controller-silent',
    ],
    [
      'a Service that cannot be read',
      why(stuck(), [operator(), webhook()], forbidden('Service')),
      'controller-silent',
    ],
    ['a deletion that is not overdue', withoutDryRun([webhook()], deleted(widget(), 5)), 'controller-silent'],
  ],
});
