// Whether an object that is not being deleted is ready. It follows kstatus, and also reads kinds that have no Ready condition.
import { conditionsOf, isErrorWhenTrue, type Condition } from './conditions.ts';
import { overdueAt, type WaitLimit } from './deadlines.ts';
import { fieldWrittenAt, laggingGeneration, specWrittenAt, statusWrittenAt } from './generations.ts';
import { at, isRecord, listAt, numberAt, textAt, type Path } from './json.ts';
import { groupOf, isCustomGroup, kindKey, timeOf, type KubeObject } from './objects.ts';

/** How an object shows that it is not ready. */
export interface NotReady {
  shownBy: 'condition' | 'field' | 'generation' | 'no status';
  /** A few words: `Ready=False`, `phase Failed`, `1 of 3 Pods ready`. */
  state: string;
  /** The part of the status that says so. */
  path: Path;
  condition?: Condition;
  /** Where the status has no time for it, the time of the last write. So it may have begun earlier. */
  since: number;
}

/** Conditions that sum up an object. The first of these that it has decides. */
const SUMMARY_TYPES = ['Ready', 'Available', 'Healthy', 'Programmed', 'Accepted', 'Established'];
/** These say whether the last reconcile worked. True does not mean that the object is ready. */
const RECONCILE_TYPES = ['Synced', 'Reconciled', 'ReconcileSuccess'];
/** Conditions about one part of an object, for which False is bad. */
const PART_TYPE =
  /^(?!Not?[A-Z]|Up(date|grade)).*(Ready|Healthy|Available)$|^(Valid|ResolvedRefs|Succeeded)$/;
const FAILURE_REASON = /^(?!Not?[A-Z]).*(Error|Fail(ed|ure))(?![a-z])/;
/** An object that was stopped on purpose often has Ready=False. */
const STOPPED = /^(Stopped|Halted|Hibernat(ed|ing)|ScaledToZero)$/;
const PHASE_FIELDS = [['phase'], ['state'], ['status'], ['health'], ['health', 'status']];
const BAD_PHASE =
  /(fail(ed|ure|ing)|error(ed)?)$|^(degraded|unhealthy|not[ _-]?ready|invalid|red|lost|pending)$/i;
/** A status with one of these fields is written on each reconcile, and not only when something happens. */
const READINESS_FIELDS = ['conditions', 'phase'];
const READY_FLAGS = ['ready', 'readyToUse'];
/** What runs an application. An owner usually waits for these. */
export const RUNTIME_KINDS = [
  'Deployment.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'ReplicaSet.apps',
  'Pod',
  'PersistentVolumeClaim',
];
/** For each workload, where it has the number of Pods that it wants, and the status field for those that are ready. */
const POD_COUNTS: Record<string, [wanted: Path, ready: string]> = {
  'StatefulSet.apps': [['spec', 'replicas'], 'readyReplicas'],
  'ReplicaSet.apps': [['spec', 'replicas'], 'readyReplicas'],
  'DaemonSet.apps': [['status', 'desiredNumberScheduled'], 'numberReady'],
};

/**
 * Undefined for an object that is ready, terminating or read as metadata, and for one that does not tell.
 * `no status` is normal for many kinds, which the caller must check.
 */
export function notReadyOf(object: KubeObject): NotReady | undefined {
  if (object.metadata.deletionTimestamp || (object.spec ?? object.status) === undefined) return undefined;
  const conditions = conditionsOf(object);
  if (isEmpty(object.status) || hasDefaultStatus(object, conditions)) {
    const since = timeOf(object.metadata.creationTimestamp) ?? 0;
    return isCustomGroup(groupOf(object.apiVersion))
      ? { shownBy: 'no status', state: 'no status', path: [], since }
      : undefined;
  }
  const found =
    byCondition(object, conditions, []) ??
    (summaryOf(conditions) ? undefined : (byRouteParent(object) ?? byField(object)));
  return found && !isAtRest(object, found) ? found : byGeneration(object);
}

/** A Pod that has done its work, a stopped virtual machine, and the parts of a Knative Service that is scaled to zero. */
function isAtRest(object: KubeObject, { condition }: NotReady): boolean {
  return (
    (kindKey(object) === 'Pod' && textAt(object.status, 'phase') === 'Succeeded') ||
    STOPPED.test(textAt(object.status, 'printableStatus') ?? condition?.reason ?? '') ||
    groupOf(object.apiVersion).endsWith('.internal.knative.dev')
  );
}

/** Whether an owner may wait for an object of this kind to become ready. */
export function hasReadiness(type: { kind: string } & ({ apiVersion: string } | { group: string })): boolean {
  const group = 'group' in type ? type.group : groupOf(type.apiVersion);
  return isCustomGroup(group) || [...RUNTIME_KINDS, 'Job.batch'].includes(kindKey(type));
}

export function isOverdue({ since }: Pick<NotReady, 'since'>, now: number, limit: WaitLimit): boolean {
  return now >= overdueAt(since, limit);
}

/** Whether a controller has written conditions or a phase. The metadata of the object is enough to tell. */
export function reportsReadiness(object: KubeObject): boolean {
  const has = (status: unknown, prefix: string): boolean =>
    status !== undefined && READINESS_FIELDS.some((key) => at(status, prefix + key) !== undefined);
  return (
    (has(object.status, '') && !hasDefaultStatus(object)) ||
    (object.metadata.managedFields ?? []).some(({ fieldsV1 }) => has(fieldsV1?.['f:status'], 'f:'))
  );
}

/** Whether the status is the default that a CRD gives until a controller writes one, as those of Flux and the Gateway API do. */
export function hasDefaultStatus(object: KubeObject, conditions = conditionsOf(object)): boolean {
  return conditions.length > 0
    ? conditions.every((each) => each.lastTransitionTime?.startsWith('1970-01-01'))
    : numberAt(object, 'status', 'observedGeneration') === -1;
}

/** Whether a condition has its bad value: False for one such as `DatabaseReady`, and True for one such as `Degraded`. */
export function isFailing(condition: Condition): boolean {
  const { type, status, reason = '' } = condition;
  if (isErrorWhenTrue(type) || /^(NotReady|Invalid|Reconciling$)/.test(type)) return isTrue(condition);
  if (SUMMARY_TYPES.includes(type) || RECONCILE_TYPES.includes(type)) return !isTrue(condition);
  return (
    isBlocking(condition) ||
    (/^false$/i.test(status) && (PART_TYPE.test(type) || FAILURE_REASON.test(reason)))
  );
}

function isTrue({ status }: Condition): boolean {
  return /^true$/i.test(status);
}

/** These say that the spec cannot be applied, so they count even beside Ready=True. */
function isBlocking(condition: Condition): boolean {
  const { type, reason = '' } = condition;
  if (type === 'Stalled' || type === 'InvalidSpec') return isTrue(condition);
  const fails = RECONCILE_TYPES.includes(type)
    ? FAILURE_REASON.test(reason)
    : reason === 'ProgressDeadlineExceeded';
  return fails && !isTrue(condition);
}

function isEmpty(status: unknown): boolean {
  return status === undefined || status === null || (isRecord(status) && Object.keys(status).length === 0);
}

function summaryOf(conditions: Condition[]): Condition | undefined {
  for (const type of SUMMARY_TYPES) {
    const condition = conditions.findLast((each) => each.type === type);
    if (condition) return condition;
  }
  return undefined;
}

function lastChange(object: KubeObject): number {
  return fieldWrittenAt(object, 'status') || specWrittenAt(object);
}

/** `parent` is the part of the status that has these conditions. */
function byCondition(object: KubeObject, all: Condition[], parent: Path): NotReady | undefined {
  // Some controllers append to the list, so the last condition of a type is the current one.
  const conditions = all.filter((each) => all.findLast(({ type }) => type === each.type) === each);
  const summary = summaryOf(conditions);
  const condition =
    summary && !isTrue(summary)
      ? summary
      : conditions.find(summary && parent.length === 0 ? isBlocking : isFailing);
  return (
    condition && {
      shownBy: 'condition',
      state: `${condition.type}=${condition.status}`,
      path: [...parent, 'conditions', all.indexOf(condition)],
      condition,
      since: timeOf(condition.lastTransitionTime) ?? lastChange(object),
    }
  );
}

/** A route or a policy of the Gateway API has conditions for each Gateway. Those of a former Gateway may stay behind. */
function byRouteParent(object: KubeObject): NotReady | undefined {
  const isCurrent = (status: unknown): boolean =>
    (numberAt(status, 'conditions', 0, 'observedGeneration') ?? Infinity) >=
    (object.metadata.generation ?? 0);
  return ['parents', 'ancestors']
    .flatMap((key) =>
      listAt(object, 'status', key).map((status, position) =>
        isCurrent(status) ? byCondition(object, conditionsOf({ status }), [key, position]) : undefined,
      ),
    )
    .find(Boolean);
}

function byField(object: KubeObject): NotReady | undefined {
  const shown = (path: Path, state: string): NotReady => ({
    shownBy: 'field',
    state,
    path,
    since: timeOf(textAt(object.status, ...path.slice(0, -1), 'lastTransitionTime')) ?? lastChange(object),
  });
  for (const path of PHASE_FIELDS) {
    const value = textAt(object.status, ...path) ?? '';
    if (BAD_PHASE.test(value)) return shown(path, `${path[0] ?? ''} ${value}`);
  }
  const flag = READY_FLAGS.find((field) => at(object.status, field) === false);
  if (flag) return shown([flag], `${flag}=false`);
  const [wantedPath, readyField] = POD_COUNTS[kindKey(object)] ?? [];
  if (!wantedPath || !readyField) return undefined;
  const [wanted = 0, ready = 0] = [numberAt(object, ...wantedPath), numberAt(object.status, readyField)];
  return ready < wanted ? shown([readyField], `${ready} of ${wanted} Pods ready`) : undefined;
}

/** A status that was written after the spec is current, even if its controller forgets `observedGeneration`. */
function byGeneration(object: KubeObject): NotReady | undefined {
  if (laggingGeneration(object) === undefined) return undefined;
  const [since, written] = [specWrittenAt(object), statusWrittenAt(object)];
  return written > 0 && written <= since
    ? { shownBy: 'generation', state: 'status out of date', path: [], since }
    : undefined;
}
