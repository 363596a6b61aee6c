import {
  checkerService,
  conditions,
  deleted,
  deployment,
  make,
  namespace,
  operator,
  stuck,
} from '../builders.ts';
import { forbidden, why } from '../memory-facts.ts';
import { mentions, ruleTable } from '../table.ts';

const service = (available) =>
  make('apiregistration.k8s.io/v1', 'APIService', 'v1.metrics.test', {
    spec: { service: { namespace: 'ops', name: 'checker' } },
    ...conditions(['Available', available]),
  });
const reporting = deleted(
  namespace(
    conditions(['NamespaceDeletionDiscoveryFailure', 'True', 'DiscoveryFailed', 'metrics.test/v1: stale']),
  ),
);

ruleTable('apiservice-unavailable', {
  finds: [
    [
      'an APIService that the Namespace reports',
      why(reporting, [service('False')]),
      {
        message: 'APIService v1.metrics.test is unavailable',
        confidence: 'confirmed',
        evidence: mentions('Service ops/checker does not exist'),
      },
    ],
    [
      'one that is not reported yet, and follows it to its Deployment',
      why(deleted(namespace()), [service('False'), checkerService(), deployment('checker', { replicas: 0 })]),
      { confidence: 'likely' },
      { rule: 'controller-down' },
    ],
    [
      'the group in the condition, when APIServices cannot be read',
      why(reporting, [], forbidden('APIService.apiregistration.k8s.io')),
      { message: 'Discovery fails for metrics.test/v1', confidence: 'likely' },
    ],
  ],
  ignores: [
    ['an available APIService', why(deleted(namespace()), [service('True')]), 'controller-silent'],
    ['an object that is not a Namespace', why(stuck(), [operator(), service('False')]), 'controller-silent'],
  ],
});
