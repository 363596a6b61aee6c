import type { Evidence, Finding } from '../../model/findings.ts';
import { textAt } from '../../model/json.ts';
import { kindKey } from '../../model/objects.ts';
import { finalizerOwners, isDeployTool } from '../../model/ownership.ts';
import { accessOf, isDefaultRole } from '../../model/rbac.ts';
import { hasDefaultStatus } from '../../model/readiness.ts';
import { childSchema } from '../../model/schema.ts';
import type { LiveContext } from '../cause-context.ts';
import { isAbsent, liveReport } from '../controller/live-report.ts';
import { readRbac } from '../controller/rbac.ts';
import type { Rule } from '../rule.ts';
import { hasWaited } from '../shared/deadlines.ts';
import { cause, timestamp } from '../shared/finding-parts.ts';
import { controllerMissing } from './controller-missing.ts';

const ID = 'never-reconciled';
/** A status with such a field is written on each reconcile. */
const READINESS_FIELD = /^(conditions|phase|state|status|ready|observedGeneration)$/;
/** Some kinds get a condition only in rare cases. If this share of the other objects has one, it is usual. */
const USUAL_SHARE = 0.2;

export const neverReconciled: Rule = {
  id: ID,
  group: 'live',
  severity: 'cause',
  otherSeverities: ['hint', 'warning'],
  lasts: 'while-true',
  summary: 'A custom resource got no status, although one is expected.',
  explanation: [
    'No controller has written the status of this object within `linger.stuckAfterSeconds` (`--stuck-after`). A status is expected if the CRD gives a default one, or if at least a fifth of the other objects of the kind have conditions or a phase. It is also expected if the status in the CRD has such fields, and the controller is down, was uninstalled, or has no role to watch the kind. An error about the object in the log of its controller counts too.',
    'Many kinds have the status subresource, but never get a status. So where the controller runs and nothing else shows that a status is expected, the finding is only a hint, and only `why` and the timeline show it. A kind without the subresource, or whose schema allows no field in the status, gets no finding.',
    'The evidence, and the causes below the finding, are those of `not-ready`.',
  ],
  fix: 'Get the controller running. If it runs, check that it watches this namespace, that no filter skips the object, and that it writes to `/status`.',
  causes: { notReady: check },
};

async function check(context: LiveContext): Promise<Finding[]> {
  const { facts, ref, object, notReady } = context;
  if (notReady.shownBy !== 'no status' || getsNoStatus(context)) return [];
  if (!hasWaited(facts, notReady.since)) return [];
  const expected = await whyExpected(context);
  const fields = expected ? undefined : await statusFields(context);
  if (fields?.length === 0) return [];
  const [faults, report] = await Promise.all([context.controllerFaults(), liveReport(context)]);
  const declaresReadiness = fields?.some((field) => READINESS_FIELD.test(field));
  const isUnattended = faults.some(isAbsent)
    ? (declaresReadiness ?? true)
    : faults.some(({ rule }) => rule === controllerMissing.id) &&
      declaresReadiness === true &&
      !(await hasReader(context));
  const isFault = expected !== undefined || isUnattended || report.hasError;
  const isSure = isFault && (hasDefaultStatus(object) || faults.some(isAbsent) || report.hasError);
  const finding = cause(context, {
    rule: ID,
    verdict: { words: isFault ? 'never reconciled' : 'no status' },
    message: isFault
      ? 'No controller has written its status'
      : `It has no status, which may be normal for the kind ${ref.kind}`,
    confidence: isSure ? 'likely' : 'possible',
    evidence: [
      { text: `It was created at ${timestamp(notReady.since)}` },
      expected ?? {
        text: 'Its CRD has the status subresource, but few or no other objects of the kind have conditions or a phase',
      },
      ...seenByController(context),
      ...report.evidence,
    ],
    fixes: [
      ...report.fixes,
      {
        text: 'Check that the controller watches this namespace, that no filter skips the object, and that it writes to /status',
      },
    ],
    causes: isFault ? [...report.causes, ...faults] : [],
  });
  return [isFault ? finding : { ...finding, severity: 'hint' }];
}

/** Flux reconciles every HelmRepository but those for OCI registries. */
function getsNoStatus({ object }: LiveContext): boolean {
  return (
    kindKey(object) === 'HelmRepository.source.toolkit.fluxcd.io' && textAt(object, 'spec', 'type') === 'oci'
  );
}

async function whyExpected({ facts, ref, object }: LiveContext): Promise<Evidence | undefined> {
  if (hasDefaultStatus(object)) return { text: 'Its status is still the default of its CRD' };
  const { reporting, items } = await facts.peers(ref);
  return reporting > 0 && reporting >= USUAL_SHARE * (items.length - 1)
    ? { text: `Other objects of the kind ${ref.kind} have conditions or a phase in their status` }
    : undefined;
}

/** The fields that the CRD declares in the status. Undefined if it allows any, or could not be read. */
async function statusFields({ facts, ref }: LiveContext): Promise<string[] | undefined> {
  if (!facts.typeOf(kindKey(ref))?.subresources.includes('status')) return [];
  const { schema = {} } = (await facts.schemaOf(ref)) ?? {};
  const status = childSchema(schema, 'status');
  if (status?.properties) return Object.keys(status.properties);
  const isOpen = !status || (status['x-kubernetes-preserve-unknown-fields'] ?? status.additionalProperties);
  return isOpen ? undefined : [];
}

/** A program that may only read a kind, as a service mesh reads its routes, needs no controller that writes it. */
async function hasReader({ facts, ref }: LiveContext): Promise<boolean> {
  const type = facts.typeOf(kindKey(ref));
  const { grants } = await readRbac(facts, ref.namespace);
  return facts.cached(`has reader ${kindKey(ref)}`, () =>
    Promise.resolve(
      grants.some(({ role }) => {
        const watches = type && !isDefaultRole(role) && accessOf(role, type).watches;
        return watches === 'kind' || watches === 'group';
      }),
    ),
  );
}

function seenByController({ object: { metadata } }: LiveContext): Evidence[] {
  return (metadata.finalizers ?? [])
    .flatMap((finalizer) =>
      finalizerOwners(metadata, finalizer)
        .filter(({ manager = '', fieldsV1 }) => !isDeployTool(manager) && !fieldsV1?.['f:spec'])
        .map(({ manager = '' }) => ({
          text: `Field manager "${manager}" added ${finalizer}, so a controller has seen the object`,
        })),
    )
    .slice(0, 1);
}
