import { refOf } from '../../../src/model/objects.ts';
import { liveObjectWarnings } from '../../../src/rules/causes.ts';
import { operator, stuck, widget } from '../builders.ts';
import { forbidden, memoryFacts, why } from '../memory-facts.ts';
import { offersWrites, ruleTable } from '../table.ts';

const gone = { missingNamespace: 'shop' };
const live = (options) => () => liveObjectWarnings({ facts: memoryFacts([], options), ref: refOf(widget()) });

ruleTable('namespace-missing', {
  finds: [
    [
      'a terminating object, and hides its other causes',
      why(stuck(), [operator({ replicas: 0 })], gone),
      { severity: 'cause', fixes: offersWrites() },
    ],
    [
      'a dry run that gets 404',
      why(stuck(), [operator()], { dryRun: { status: 404, message: 'namespaces "shop" not found' } }),
      { confidence: 'confirmed' },
    ],
    ['a live object, as a warning', live(gone), { severity: 'warning' }],
  ],
  ignores: [
    ['a live object in a namespace that exists', live({})],
    [
      'a namespace that cannot be read',
      why(stuck(), [operator()], { ...gone, ...forbidden('Namespace') }),
      'controller-silent',
    ],
    [
      'a webhook that answers 404',
      why(stuck(), [operator()], {
        dryRun: { status: 404, message: 'admission webhook "a.test" denied the request' },
      }),
      'admission-blocks',
    ],
  ],
});
