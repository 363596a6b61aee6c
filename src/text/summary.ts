// The short answer of `why` and `scan`, as data: the verdict, then each root cause, then the warnings.
import type { Coverage } from '../model/bulk-commands.ts';
import {
  bestFix,
  groupByRootCause,
  objectsOf,
  type CauseGroup,
  type GroupedCauses,
} from '../model/cause-groups.ts';
import { groupWarnings, rootCauses } from '../model/causes.ts';
import { CANNOT_TELL } from '../model/confidence.ts';
import type { Blocker, Explanation, Finding, ObjectState } from '../model/findings.ts';
import { isStuck, labelOf, type Deletion, type ObjectRef } from '../model/objects.ts';
import { isOverdue } from '../model/readiness.ts';
import { DEFAULT_SETTINGS, type FinalizerEntry, type Settings } from '../model/settings.ts';
import { failedReads, isExcluded, type Skipped } from '../model/skipped.ts';
import {
  causeDetails,
  fixStep,
  keyEvidence,
  kindsText,
  type CauseFacts,
  type Details,
} from './cause-summary.ts';
import { breakpointText, deletionText, notStuckText } from './deletion-text.ts';
import { count, duration, listNames, shorten } from './format.ts';
import { unreadText } from './scope-text.ts';
import type { Tone } from './styled.ts';

export interface Entry {
  /** Empty where the verdict has said it. */
  heading: string;
  tone: Tone;
  rule: string;
  objects: ObjectRef[];
  /** Worked out only for the entries that are shown in full. */
  details(): Details;
}

export interface Summary {
  verdict: string;
  tone: Tone;
  causes: Entry[];
  /** Warnings, then hints. */
  warnings: Entry[];
  /** Says which objects were only counted. */
  unexamined: string | undefined;
  skipped: readonly Skipped[];
}

export interface SummaryFacts {
  /** `lookupFinalizer`, which this folder may not import. */
  lookup: (finalizer: string, kind: string, own: FinalizerEntry[]) => FinalizerEntry | undefined;
  now: number;
  settings: Settings;
}

export interface Deletions {
  terminating: readonly {
    object: ObjectRef;
    finalizers: readonly string[];
    deletion: Deletion;
    causes: Finding[];
  }[];
  warnings: readonly Finding[];
  skipped: readonly Skipped[];
}

export interface ScanFacts extends SummaryFacts, Partial<Pick<CauseFacts, 'dependentsOf'>> {
  /** What the scan covers. A file has none. */
  scope?: { namespace: string; selector?: string };
}

type Answer = Explanation & ObjectState;

/** Follows the object's name: `is not terminating`, `has been stuck for 2 h`, `has not been ready for 2 h`. */
export function stateText({ state, deletion, notReady }: Answer, now: number, settings: Settings): string {
  if (deletion) return `has been ${deletionText(deletion, now, settings)}`;
  if (notReady)
    return `${notReady.shownBy === 'no status' ? 'has had no status' : 'has not been ready'} for ${duration(now - notReady.since)}${breakpointText(notReady.since, now, settings)}`;
  return { exists: 'is not terminating', gone: 'is gone', unreadable: 'cannot be read' }[state];
}

/** Whether the object has been terminating, or not ready, for too long. */
export function isLate({ deletion, notReady }: Answer, now: number, settings: Settings): boolean {
  return deletion
    ? isStuck(deletion, now, settings)
    : notReady !== undefined && isOverdue(notReady, now, settings);
}

/** Follows `stateText`, where that alone would say too much or too little. */
export function stateRemark(answer: Answer, now: number, settings: Settings): string {
  const { deletion, notReady, findings, skipped } = answer;
  if (isLate(answer, now, settings)) return '';
  if (deletion) return `, ${notStuckText(deletion)}`;
  if (notReady) return `, which is under the limit of ${settings.stuckAfterSeconds} s`;
  if (findings.length > 0) return '';
  return failedReads(skipped).length > 0
    ? `, but ${unreadText(skipped)}, so it may have warnings`
    : `, and has no warnings${skipped.length > 0 ? ' in what could be read' : ''}`;
}

/** `where` follows the state of the object. */
export function summarizeWhy(answer: Answer, facts: SummaryFacts, where = ''): Summary {
  const { object, metadata, deletion, findings, skipped } = answer;
  const { now, settings } = facts;
  const subject = { ...object, finalizers: metadata?.finalizers ?? [], deletion };
  const grouped = groupByRootCause(findings, [subject]);
  const hasContent = findings.some(({ rule }) => rule === 'namespace-content');
  const causeFacts = causeFactsOf(grouped, skipped, {
    ...facts,
    scope: hasContent ? { namespace: object.name } : undefined,
  });
  const isWrong = answer.state === 'unreadable' || isLate(answer, now, settings);
  // The end of a long chain, and what a live object owns, come without their metadata.
  const { isStuck: isKnownStuck } = causeFacts;
  causeFacts.isStuck = (each) => (grouped.objects.has(each.uid) ? isKnownStuck(each) : isWrong);
  const [only, second] = grouped.groups;
  const isVerdict = only !== undefined && !second && only.confidence !== 'possible';
  const causes = grouped.groups.map((group) => {
    const who = group.examined.every((each) => each.object.uid === object.uid) ? '' : namesOf(group);
    return entryOf(group, isVerdict ? '' : headingOf(group, who), isWrong, causeFacts);
  });
  const warnings = findings.filter(({ severity }) => severity !== 'cause');
  const state = `${labelOf(object)} ${stateText(answer, now, settings)}${stateRemark(answer, now, settings)}`;
  const found = isVerdict ? `${becauseText(only, object)}.` : `.${foundText(grouped.groups)}`;
  return {
    verdict: state + where + found + warningsText(warnings, 'It has'),
    tone: toneOf(isWrong, causes.length > 0, warnings, skipped),
    causes,
    warnings: warningEntries(warnings, object),
    unexamined: unexaminedText(grouped),
    skipped,
  };
}

/** `verdict` says how many objects are stuck, and where. */
export function summarizeDeletions(answer: Deletions, verdict: string, facts: ScanFacts): Summary {
  const { terminating, warnings, skipped } = answer;
  const grouped = groupByRootCause(
    terminating.flatMap(({ causes }) => causes),
    terminating.map(({ object, finalizers, deletion }) => ({ ...object, finalizers, deletion })),
  );
  const causeFacts = causeFactsOf(grouped, skipped, facts);
  if (causeFacts.coverage && facts.scope?.selector)
    causeFacts.coverage.selected = new Set(terminating.map(({ object }) => object.uid));
  const causes = grouped.groups.map((group) => {
    const objects = objectsOf(group.examined);
    const stuck = objects.filter(causeFacts.isStuck).length;
    const deletion = grouped.objects.get(group.examined[0].object.uid)?.deletion;
    const time = deletion ? deletionText(deletion, facts.now, facts.settings) : '';
    const early =
      stuck === objects.length ? '' : `${stuck > 0 ? `${objects.length - stuck} ` : ''}not overdue yet`;
    const who = `${labelOf(group.examined[0].object)}${time && ` (${time})`}${othersText(group)}${early && `, ${early}`}`;
    const { waiting } = group;
    const notes = waiting.length > 0 ? [`This also holds up ${listNames(waiting.map(labelOf))}`] : [];
    return entryOf(group, headingOf(group, who), stuck > 0, causeFacts, notes);
  });
  const isWrong = terminating.some(({ object }) => causeFacts.isStuck(object));
  return {
    verdict: verdict + warningsText(warnings, 'Linger found'),
    tone: toneOf(isWrong, causes.length > 0, warnings, skipped),
    causes: causes.toSorted((a, b) => Number(a.tone === 'faint') - Number(b.tone === 'faint')),
    warnings: warningEntries(warnings),
    unexamined: unexaminedText(grouped),
    skipped,
  };
}

/** Stands for the entries that there is no room for. */
export function restText(entries: readonly Entry[]): string {
  const objects = new Set(entries.flatMap((entry) => entry.objects.map(({ uid }) => uid))).size;
  const rules = [...Map.groupBy(entries, ({ rule }) => rule)].map(
    ([rule, { length }]) => `${rule} (${length})`,
  );
  return `${entries.length.toLocaleString('en-US')} more, on ${count(objects, 'object')}: ${listNames(rules, 4)}`;
}

function causeFactsOf(
  { objects, unexamined }: GroupedCauses,
  skipped: readonly Skipped[],
  facts: ScanFacts,
): CauseFacts {
  const { now, scope, lookup, settings } = facts;
  const { stuckAfterSeconds } = settings;
  const byOwner = Map.groupBy(objects.values(), ({ owners }: Blocker) => owners?.[0]?.uid);
  const isComplete = !skipped.some((entry) => entry.failed || isExcluded(entry));
  const coverage: Coverage | undefined = scope && {
    namespace: scope.namespace,
    flags: [
      ...(scope.selector ? ['-l', scope.selector] : []),
      ...(stuckAfterSeconds === DEFAULT_SETTINGS.stuckAfterSeconds
        ? []
        : ['--stuck-after', `${stuckAfterSeconds}${Number.isInteger(stuckAfterSeconds) ? '' : 's'}`]),
    ],
  };
  return {
    objects,
    unexamined,
    catalog: (finalizer, kind) => lookup(finalizer, kind, settings.finalizerCatalog),
    coverage: isComplete ? coverage : undefined,
    dependentsOf: facts.dependentsOf ?? ((uid) => byOwner.get(uid) ?? []),
    isStuck: ({ uid }) => {
      const deletion = objects.get(uid)?.deletion;
      return deletion !== undefined && isStuck(deletion, now, settings);
    },
  };
}

function entryOf(
  group: CauseGroup,
  heading: string,
  isWrong: boolean,
  facts: CauseFacts,
  notes: string[] = [],
): Entry {
  return {
    heading,
    tone: !isWrong ? 'faint' : group.confidence === 'possible' ? 'caution' : 'strong',
    rule: group.examined[0].root.rule,
    objects: objectsOf(group.examined),
    details() {
      const details = causeDetails(group, facts);
      return { ...details, notes: [...details.notes, ...notes] };
    },
  };
}

function namesOf(group: CauseGroup): string {
  return labelOf(group.examined[0].object) + othersText(group);
}

/** With a sample, a number would be taken for that of all objects with this cause. */
function othersText({ examined, alike }: CauseGroup): string {
  const others = objectsOf(examined).length - 1;
  return others === 0 ? '' : alike.length > 0 ? ' and others' : ` and ${others.toLocaleString('en-US')} more`;
}

function headingOf({ examined: [{ root }], confidence }: CauseGroup, who: string): string {
  if (root.message.startsWith(CANNOT_TELL))
    return `${who ? `${who}: ${inSentence(root.message)}` : root.message}.`;
  if (confidence === 'possible')
    return `${who ? `${who}: cause not known. ` : ''}A possible lead: ${inSentence(root.message)}.`;
  return `${who ? `${who}: ${inSentence(root.message)}` : root.message} (${confidence}).`;
}

/** Follows the state of the subject. A message may say "its", so the object that it is about comes just before. */
function becauseText(group: CauseGroup, subject: ObjectRef): string {
  const [{ root, object }] = group.examined;
  const message = root.message.replace(/ with (Namespace \S+)$/, (all, label) =>
    label === labelOf(subject) ? ' with it' : all,
  );
  const isOwn = object.uid === subject.uid || message !== root.message;
  return `${isOwn ? '' : `, waiting for ${namesOf(group)}`}: ${inSentence(message)} (${group.confidence})`;
}

/** A message that starts with a kind or with a reason keeps its capital. */
function inSentence(message: string): string {
  return message.replace(/^(A|Admission|Cannot|Cleanup|In|It|Its|No|The|Waiting|Webhook)(?= )/, (word) =>
    word.toLowerCase(),
  );
}

function foundText(groups: readonly CauseGroup[]): string {
  const leads = groups.filter(({ confidence }) => confidence === 'possible').length;
  if (groups.length === leads) return leads > 0 ? ' Linger cannot tell why.' : '';
  return ` Linger found ${count(groups.length - leads, 'cause')}${leads > 0 ? ` and ${count(leads, 'possible lead')}` : ''}.`;
}

function warningsText(findings: readonly Finding[], lead: string): string {
  const amount = findings.filter(({ severity }) => severity === 'warning').length;
  return amount > 0 ? ` ${lead} ${count(amount, 'warning')}.` : '';
}

/** Green is only for an answer that looked everywhere and found nothing. */
function toneOf(
  isWrong: boolean,
  isWaiting: boolean,
  warnings: readonly Finding[],
  skipped: readonly Skipped[],
): Tone {
  if (isWrong) return 'bad';
  if (failedReads(skipped).length > 0 || warnings.some(({ severity }) => severity === 'warning'))
    return 'caution';
  return isWaiting || skipped.length > 0 || warnings.length > 0 ? 'strong' : 'good';
}

function unexaminedText({ unexamined }: GroupedCauses): string | undefined {
  if (unexamined.length === 0) return undefined;
  return `Only a sample was examined. ${count(unexamined.length, 'more object is', 'more objects are')} terminating, and may have other causes: "linger scan" examines each`;
}

/** One entry for each bug. The message is that of the first object, since it may quote that object's values. */
function warningEntries(findings: readonly Finding[], subject?: ObjectRef): Entry[] {
  const { warning = [], hint = [] } = Object.groupBy(findings, ({ severity }) => severity);
  return [warning, hint]
    .flatMap((ofSeverity) => groupWarnings(ofSeverity).sort((a, b) => b.members.length - a.members.length))
    .map(({ members }) => {
      const [first] = members;
      const { severity, rule, object, message, confidence, causes = [] } = first;
      const objects = [
        ...new Map(members.flatMap((each) => (each.object ? [[each.object.uid, each.object]] : []))).values(),
      ];
      const others = objects.length > 1 ? ` This rule also reports ${kindsText(objects.slice(1))}.` : '';
      const [root] = rootCauses(causes).filter((each) => each.confidence !== 'possible');
      const fix = bestFix(root ? [root, first] : [first]);
      const because = root ? ` Cause: ${inSentence(root.message)} (${root.confidence}).` : '';
      const about = object && object.uid !== subject?.uid ? ` on ${labelOf(object)}` : '';
      const text = shorten(message, 300).replace(/\.$/, '');
      return {
        heading: `${severity === 'hint' ? 'Hint' : 'Warning'}${about}: ${text} (${confidence}, ${rule}).${because}${others}`,
        tone: severity === 'hint' ? 'faint' : 'caution',
        rule,
        objects,
        details: () => ({
          notes: keyEvidence([first]),
          rows: [],
          best: fix && fixStep('Fix', fix),
        }),
      };
    });
}
