// The answers of `why --if-deleted` and `scan --finalizers`, for people.
import { objectsOf } from '../model/cause-groups.ts';
import { compareConfidence } from '../model/confidence.ts';
import type { Finding } from '../model/findings.ts';
import type { ControllerSummary, FinalizerInventory, FinalizerUse, Forecast } from '../model/forecast.ts';
import { labelOf, namespaceOf, type ObjectRef } from '../model/objects.ts';
import { failedReads, splitCommand, type Skipped } from '../model/skipped.ts';
import { kindsText } from './cause-summary.ts';
import { dependentsLines } from './dependents-text.ts';
import type { Block, Item } from './document.ts';
import { count, listNames, shorten } from './format.ts';
import { unreadText } from './scope-text.ts';

/** How much of each list a short answer shows. */
const SHORT = { reasons: 4, evidence: 1, rows: 6, commands: 4, skipped: 3 };
const ALL = { reasons: Infinity, evidence: Infinity, rows: Infinity, commands: Infinity, skipped: Infinity };
type Limits = typeof SHORT;

/** `Widget shop/a`, or `20 Buckets, 3 Queues` */
export function countKinds(objects: readonly ObjectRef[]): string {
  const [first] = objects;
  return first && objects.length === 1 ? labelOf(first) : kindsText(objects);
}

/** `place` is the context or the file. */
export function forecastBlocks(forecast: Forecast, place: string, verbose: boolean): Block[] {
  const { objects, dependents, finalizers, findings, order, notes, skipped } = forecast;
  const limits = verbose ? ALL : SHORT;
  const hints = findings.filter(({ severity }) => severity === 'hint');
  const [first] = objects;
  // What could not be checked has a list of its own.
  const alsoDeleted = dependentsLines(
    dependents,
    first ? namespaceOf(first) : '',
    objects.length > 1 ? 'them' : 'it',
    { withNames: verbose, withSkipped: false },
  );
  const lines = [...alsoDeleted, ...notes];
  const steps = order.map(({ text, commands }) => ({
    text,
    commands: commands.slice(0, limits.commands),
    details:
      commands.length > limits.commands ? [`The first of ${commands.length} commands (-v shows all):`] : [],
  }));
  return [
    forecastVerdict(forecast, place),
    ...list({
      items: reasonItems(
        findings.filter(({ severity }) => severity === 'warning'),
        limits,
      ),
    }),
    ...list({ title: 'A safe order', numbered: true, items: steps }),
    ...list({ title: 'Also note', items: reasonItems(hints, limits) }),
    ...usesTable(finalizers, limits),
    ...(lines.length > 0 ? [{ type: 'paragraph', lines } as const] : []),
    ...skippedList(skipped, limits),
  ];
}

function forecastVerdict(
  { verdict, objects, finalizers, findings, skipped }: Forecast,
  place: string,
): Block {
  const [first] = objects;
  const what =
    first && objects.length === 1
      ? labelOf(first)
      : `these ${objects.length.toLocaleString('en-US')} objects`;
  const where = `${what} in ${place}`;
  const type = 'verdict';
  if (verdict === 'would-hang') return { type, tone: 'bad', text: `Deleting ${where} would hang.` };
  if (verdict === 'may-hang') return { type, tone: 'caution', text: `Deleting ${where} may hang.` };
  if (verdict === 'cannot-tell')
    return { type, tone: 'caution', text: `Cannot tell whether deleting ${where} would finish.` };
  const abandoned = objectsOf(findings.filter(({ rule }) => rule === 'finalizer-abandoned'));
  if (abandoned.length > 0) {
    const whose = abandoned.length > 1 ? 'their finalizers' : 'its finalizer';
    const text = `Deleting ${where} should finish, but would leave ${countKinds(abandoned)} with nobody to release ${whose}.`;
    return { type, tone: 'caution', text };
  }
  const scope = skipped.length > 0 ? ', as far as Linger could check' : '';
  const proviso = finalizers.some(({ controller }) => controller.state !== 'built-in')
    ? ' A cleanup can still fail.'
    : '';
  const tone = skipped.length > 0 ? 'caution' : 'good';
  return { type, tone, text: `Deleting ${where} should finish${scope}.${proviso}` };
}

/** Findings with the same message are one reason. The surest come first. */
function reasonItems(findings: Finding[], limits: Limits): Item[] {
  const sorted = findings.toSorted((a, b) => compareConfidence(a.confidence, b.confidence));
  const items = [...Map.groupBy(sorted, ({ message, confidence }) => `${message} (${confidence})`)].map(
    ([text, alike]) => {
      const { evidence = [], fixes = [], rule = '', severity } = alike.at(0) ?? {};
      return {
        text: limits === ALL ? `${text} [${rule}]` : text,
        details: [
          `Affects ${countKinds(objectsOf(alike))}`,
          ...evidence.slice(0, limits.evidence).map((each) => each.text),
          ...(severity === 'hint' ? fixes.slice(0, 1).map((each) => each.text) : []),
        ],
      };
    },
  );
  return cut(items, limits.reasons, (text) => ({ text }));
}

export function inventoryBlocks(
  { finalizers, skipped }: FinalizerInventory,
  place: string,
  verbose: boolean,
): Block[] {
  const limits = verbose ? ALL : { ...SHORT, rows: Infinity };
  const abandoned = finalizers.flatMap((use) => (use.abandoned ? { ...use, abandoned: use.abandoned } : []));
  const items = abandoned.map(({ abandoned: { message, confidence, evidence, fixes = [] } }) => ({
    text: `${message} (${confidence})`,
    details: [...evidence.slice(0, limits.evidence), ...fixes].map(({ text }) => text),
  }));
  const others = finalizers
    .filter((use) => verbose && !use.abandoned && use.controller.state !== 'built-in')
    .map(({ finalizer, controller }) => ({
      text: finalizer,
      details: controller.evidence.map(({ text }) => text),
    }));
  return [
    inventoryVerdict({ finalizers, skipped }, place),
    ...usesTable(finalizers, limits),
    ...list({ items: cut<Item>(items, limits.reasons, (text) => ({ text })) }),
    ...list({ title: 'Evidence', items: others }),
    ...skippedList(skipped, limits),
  ];
}

function inventoryVerdict({ finalizers, skipped }: FinalizerInventory, place: string): Block {
  const names = (matches: (use: FinalizerUse) => boolean): number =>
    new Set(finalizers.filter(matches).map(({ finalizer }) => finalizer)).size;
  const all = names(() => true);
  const sure = names(({ abandoned }) => abandoned !== undefined && abandoned.confidence !== 'possible');
  const down = names(({ controller }) => controller.state === 'down' && controller.confidence !== 'possible');
  const counts: [number, string, string][] = [
    [sure, 'is abandoned', 'are abandoned'],
    [
      names(({ controller }) => controller.state === 'missing') - sure,
      'has no controller that Linger can find',
      'have no controller that Linger can find',
    ],
    [down, 'has a controller that is down', 'have a controller that is down'],
    [
      names(({ controller }) => controller.state === 'down') - down,
      'has a controller that may be down',
      'have a controller that may be down',
    ],
    [
      names(({ controller }) => controller.state === 'unknown'),
      'has a controller that is not known',
      'have a controller that is not known',
    ],
  ];
  const news = counts.flatMap(([amount, one, many]) => (amount > 0 ? count(amount, one, many) : []));
  const isIncomplete = failedReads(skipped).length > 0;
  const scope = skipped.length > 0 ? `what could be read of ${place}` : place;
  const inUse = `${all === 0 ? 'No finalizer is' : count(all, 'finalizer is', 'finalizers are')} in use in ${scope}`;
  return {
    type: 'verdict',
    tone: sure > 0 ? 'bad' : news.length > 0 || skipped.length > 0 ? 'caution' : 'good',
    text: [
      `${inUse}${news.length > 0 ? `: ${news.join(', ')}` : all > 0 ? ', and none is abandoned' : ''}.`,
      ...(isIncomplete ? [`There may be more: ${unreadText(skipped)}.`] : []),
    ].join(' '),
  };
}

/** `running`, or `abandoned (likely)`. A state that is not certain says how sure it is. */
export function stateLabel({ controller: { state, confidence }, abandoned }: FinalizerUse): string {
  if (state === 'built-in') return 'built in';
  if (state === 'unknown') return state;
  if (state === 'missing')
    return abandoned && confidence !== 'possible' ? `abandoned (${confidence})` : 'not found';
  if (confidence === 'possible') return `may be ${state}`;
  return state === 'down' && confidence === 'likely' ? 'down (likely)' : state;
}

export function controllerLabel({ state, workload, name }: ControllerSummary): string {
  if (workload) return labelOf(workload);
  if (state === 'built-in') return 'Kubernetes';
  return state === 'running' ? 'outside the cluster' : shorten(name ?? '-', 40);
}

export function kindsLabel({ kinds }: Pick<FinalizerUse, 'kinds'>): string {
  return listNames(kinds.map(({ kind }) => kind.replace(/\..*/, '')));
}

function usesTable(uses: FinalizerUse[], limits: Limits): Block[] {
  if (uses.length === 0) return [];
  const rows = uses.map((use) => [
    use.finalizer,
    `${use.objects.toLocaleString('en-US')}${use.terminating > 0 ? ` (${use.terminating.toLocaleString('en-US')} terminating)` : ''}`,
    kindsLabel(use),
    controllerLabel(use.controller),
    stateLabel(use),
  ]);
  const header = ['Finalizer', 'Objects', 'Kinds', 'Controller', 'State now'];
  return [{ type: 'table', header, rows: cut(rows, limits.rows, (text) => [text]) }];
}

function skippedList(skipped: Skipped[], limits: Limits): Block[] {
  const entries = [...new Set([...failedReads(skipped), ...skipped])].map((entry): Item => {
    const { words, command } = splitCommand(entry);
    const what = listNames(entry.what.split(', '), limits === ALL ? Infinity : 5);
    return { text: `${what}: ${limits === ALL ? words : shorten(words, 200)}`, script: command };
  });
  // The commands that complete a dump are the next step, so they are never cut.
  const others = cut(
    entries.filter(({ script }) => !script),
    limits.skipped,
    (text) => ({ text }),
  );
  return list({ title: 'Not checked', items: [...others, ...entries.filter(({ script }) => script)] });
}

function list(block: Omit<Extract<Block, { type: 'list' }>, 'type'>): Block[] {
  return block.items.length > 0 ? [{ type: 'list', ...block }] : [];
}

function cut<Entry>(entries: Entry[], limit: number, more: (text: string) => Entry): Entry[] {
  if (entries.length <= limit + 1) return entries;
  return [...entries.slice(0, limit), more(`and ${entries.length - limit} more (-v)`)];
}
