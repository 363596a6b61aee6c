import type { Finding } from '../model/findings.ts';
import { uniqueBy } from '../model/unique.ts';
import type { FailedWrite } from '../model/writes.ts';
import { causesOfWriteError } from '../rules/causes.ts';
import { withUsableFixes } from './explain-object.ts';
import { PassFacts } from './facts.ts';
import { ExplainPass } from './pass.ts';
import type { ExplainScope } from './scope.ts';
import { Trace } from './trace.ts';

/** The webhooks and policies that the reasons name, each once and with its fixes. */
export async function explainFailedWrites(scope: ExplainScope, failed: FailedWrite[]): Promise<Finding[]> {
  const facts = new PassFacts(new ExplainPass(scope), new Trace());
  const found = await Promise.all(
    failed.map(({ object: ref, reason }) =>
      causesOfWriteError({ facts, ref }, reason, scope.known?.index.get(ref.uid)?.deletion !== undefined),
    ),
  );
  return withUsableFixes(
    uniqueBy(found.flat(), ({ message }) => message),
    scope,
  );
}
