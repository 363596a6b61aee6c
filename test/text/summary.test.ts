import { describe, expect, test } from 'vitest';
import { summaryLines } from '../../src/cli/summary-lines.ts';
import { withUsableFixes } from '../../src/explain/explain-object.ts';
import { bestFix } from '../../src/model/cause-groups.ts';
import { deletionOf, refOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { lookupFinalizer } from '../../src/rules/catalog.ts';
import { causesOf } from '../../src/rules/causes.ts';
import { plainText } from '../../src/text/styled.ts';
import { summarizeDeletions, summarizeWhy } from '../../src/text/summary.ts';
import {
  checkerService,
  conditions,
  deleted,
  deployment,
  FINALIZER,
  heldBy,
  make,
  namespace,
  NOW,
  operator,
  ownedBy,
  stoppingPod,
  stuck,
  webhook,
  widget,
} from '../rules/builders.ts';
import { memoryFacts } from '../rules/memory-facts.ts';

const facts = { now: NOW, settings: DEFAULT_SETTINGS, lookup: lookupFinalizer };
const show = (summary) => summaryLines(summary).map(plainText).join('\n');
const many = (length, build) => Array.from({ length }, (_, index) => build(`w${index}`));
const widgets = (length, fields = {}) => many(length, (name) => stuck(fields, name));
const failing = (error) => conditions(['Ready', 'False', 'DeleteFailed', `cannot delete: ${error}`]);
const down = operator({ replicas: 0 });
const shop = deleted(namespace());
const DRAIN = 'acme.test/drain';

async function why(object, others = [], options = {}) {
  const findings = await causesOf(memoryFacts([object, ...others.flat()], options), object);
  const { metadata } = object;
  const answer = {
    object: refOf(object),
    metadata,
    deletion: deletionOf(metadata),
    state: 'exists',
    findings,
    skipped: [],
  };
  return show(summarizeWhy(answer, facts));
}

async function scan(objects, { warnings = [], skipped = [], ...more } = {}) {
  const cluster = memoryFacts(objects.flat());
  const terminating = await Promise.all(
    objects
      .flat()
      .filter(({ metadata }) => metadata.deletionTimestamp)
      .map(async (object) => ({
        object: refOf(object),
        finalizers: object.metadata.finalizers ?? [],
        deletion: deletionOf(object.metadata),
        causes: await causesOf(cluster, object),
      })),
  );
  const scope = { namespace: '' };
  return show(
    summarizeDeletions({ terminating, warnings, skipped }, 'Verdict.', { ...facts, scope, ...more }),
  );
}

describe('the verdict', () => {
  test('names the object that a cause is about, and the error that was quoted', async () => {
    expect((await why(shop, [stuck(failing('denied')), operator()])).split('\n').slice(0, 2)).toEqual([
      `Namespace shop has been stuck for 10 min, waiting for Widget shop/w: cleanup for ${FINALIZER} fails (DeleteFailed) (confirmed).`,
      '  Condition Ready=False (DeleteFailed): "cannot delete: denied"',
    ]);
  });

  test('is not a lead', async () => {
    const text = await why(stuck());
    expect(text).toMatch(
      /^Widget shop\/w has been stuck for 10 min\. Linger cannot tell why\.\n\nA possible lead: no controller/,
    );
    expect(text).not.toContain('Best:');
  });

  test('keeps the link between a root cause and the object, and offers no removal that would be refused', async () => {
    const others = [operator(), webhook(), checkerService(), deployment('checker', { replicas: 0 })];
    const text = await why(stuck(), others, {
      dryRun: { status: 500, message: 'failed calling webhook "check.acme.test"' },
    });
    expect(text).toContain(
      'ops/checker is scaled to 0 (confirmed).\n  Effect: Webhook check.acme.test cannot be reached\n  A dry run',
    );
    expect(text).not.toContain('remove-finalizer');
  });

  test('forces nothing before the deletion is overdue', async () => {
    const text = await why(deleted(widget(), 5), [down]);
    expect(text).toContain('terminating for 5 s, not overdue yet: Deployment ops/zebra is scaled to 0');
    expect(text).not.toContain('remove-finalizer');
  });
});

describe('counts', () => {
  test('cover all blockers, and say which were not examined', async () => {
    const text = await why(shop, [widgets(700), down]);
    expect(text).toMatch(/waiting for Widget shop\/w0 and others: Deployment/);
    expect(text).toMatch(/acme.test\/cleanup +700 Widgets/);
    expect(text).toContain('697 more objects are terminating, and may have other causes');
    expect(text.split('\n').length).toBeLessThanOrEqual(24);
  });

  test('give no cause the objects that were not examined, if their like have different ones', async () => {
    const text = await why(shop, [
      widgets(40, failing('denied')),
      stuck(failing('not empty'), 'x'),
      operator(),
    ]);
    expect(text).toContain('Linger found 2 causes.');
    expect(text).toMatch(/acme.test\/cleanup +at least 2 Widgets/);
    expect(text).toContain('38 more objects are terminating');
    expect(text).not.toContain('--all');
  });

  test('count an object once, however many others wait for it', async () => {
    const text = await scan([shop, widgets(40), down]);
    expect(text).toContain(
      'Widget shop/w0 (stuck for 10 min) and 39 more: Deployment ops/zebra is scaled to 0',
    );
    expect(text).toContain('This also holds up Namespace shop');
    expect(text).not.toContain('sample');
  });

  test('tell stuck objects from those that are not overdue', async () => {
    expect(await scan([widgets(2), deleted(widget({}, 'new'), 5), down])).toContain(
      'and 2 more, 1 not overdue yet:',
    );
  });
});

test('IF REMOVED gives the catalog’s words, and only the dependents that no other owner keeps', async () => {
  const owners = widgets(2);
  const claim = (name, ...of) =>
    make('v1', 'PersistentVolumeClaim', `shop/${name}`, {
      metadata: { ownerReferences: of.flatMap((owner) => ownedBy(owner).ownerReferences) },
    });
  const claims = [claim('a', owners[0]), claim('b', ...owners), claim('kept', owners[0], widget({}, 'live'))];
  expect(await why(shop, [owners, claims, down])).toContain(
    'Its cleanup is skipped. Dependents go too: at least 2 PersistentVolumeClaims.',
  );
  const finalizerCatalog = [{ name: FINALIZER, ifForced: 'The bucket leaks.' }];
  expect(await scan([owners, down], { settings: { ...DEFAULT_SETTINGS, finalizerCatalog } })).toMatch(
    /2 Widgets +The bucket leaks\.\n/,
  );
});

test('a removal is never the best fix, also where Linger may not write, and whatever its words', () => {
  const write = { action: 'remove-finalizer', object: refOf(stuck()), finalizer: FINALIZER };
  const findings = [{ fixes: [{ text: 'Let it go', write }, { text: 'Repair it' }] }];
  for (const readOnly of [false, true])
    expect(bestFix(withUsableFixes(findings, { readOnly })).text).toBe('Repair it');
});

describe('the bulk removal', () => {
  const both = [...widgets(2), stuck(heldBy([DRAIN]), 'd')];
  const gadget = (finalizer, path = 'shop/g') =>
    deleted(make('other.test/v1', 'Gadget', path, heldBy([finalizer], 'other')));
  const elsewhere = deleted(make('acme.test/v1', 'Widget', 'lab/w', heldBy([FINALIZER])));
  const destructive = {
    ...DEFAULT_SETTINGS,
    finalizerCatalog: [{ name: FINALIZER, ifForced: 'Data is lost.', destructive: true }],
  };
  const commands = (text) =>
    [...text.matchAll(/linger remove-finalizer --all (.*)/g)].map(([, rest]) => rest);

  test.each([
    ['one finalizer', [widgets(2)], {}, [`${FINALIZER} -n shop`]],
    ['a domain', [both], {}, ["'acme.test/*' -n shop"]],
    [
      'a domain with a finalizer that has another cause',
      [both, gadget('acme.test/keep')],
      {},
      [`${FINALIZER} -n shop`, `${DRAIN} -n shop`],
    ],
    [
      'that finalizer in another namespace',
      [both, gadget('acme.test/keep', 'lab/g')],
      {},
      ["'acme.test/*' -n shop"],
    ],
    ['the same finalizer with another cause', [widgets(2), gadget(FINALIZER)], {}, []],
    ['two namespaces', [widgets(2), elsewhere], {}, [`${FINALIZER} -A`]],
    [
      'a selector',
      [widgets(2)],
      { scope: { namespace: 'shop', selector: 'a=b' } },
      [`${FINALIZER} -n shop -l a=b`],
    ],
    ['objects outside the scan', [widgets(2), elsewhere], { scope: { namespace: 'shop' } }, []],
    [
      'a kind that could not be read',
      [widgets(2)],
      { skipped: [{ what: 'gadgets', reason: '500', failed: true }] },
      [],
    ],
    ['a finalizer that guards data', [widgets(2)], { settings: destructive }, []],
  ])('%s', async (_name, objects, options, expected) => {
    const text = await scan([...objects, down], options);
    expect(commands(text)).toEqual(expected);
    expect(text.includes('Last resort, for Widget shop/w0: remove')).toBe(expected.length === 0);
  });

  test('needs each object examined, unless the controller is the cause', async () => {
    expect(commands(await why(shop, [widgets(9), down]))).toEqual([`${FINALIZER} -n shop`]);
    expect(commands(await why(shop, [widgets(9, failing('denied')), operator()]))).toEqual([]);
  });

  test('needs the whole namespace in view', async () => {
    const owner = deleted(
      make('v1', 'ConfigMap', 'shop/owner', { metadata: { finalizers: ['foregroundDeletion'] } }),
    );
    const text = await why(owner, [widgets(9, { metadata: ownedBy(owner) }), down]);
    expect(text).toContain('at least 9 Widgets');
    expect(commands(text)).toEqual([]);
  });

  test('is not offered while the cleanup is under way', async () => {
    const text = await scan([
      widgets(3, conditions(['Ready', 'False', 'Deleting', 'deleting the bucket'])),
      operator(),
    ]);
    expect(text).toContain('3 Widgets');
    expect(text).not.toContain('remove-finalizer');
  });
});

test('many causes, warnings and unread kinds stay bounded, and are all counted', async () => {
  const stuckEach = many(200, (name) => stuck(heldBy([`${name}.test/hold`], name), name));
  const warnings = many(200, (name) => ({
    rule: 'field-fight',
    severity: 'warning',
    confidence: 'likely',
    message: 'Two managers fight',
    field: `spec.${name}`,
    evidence: [],
    object: refOf(widget({}, name)),
  }));
  const skipped = many(200, (what) => ({ what, reason: 'timed out', failed: what === 'w7' }));
  const text = await scan([stuckEach, stoppingPod(-60)], { warnings, skipped });
  expect(text.split('\n').length).toBeLessThanOrEqual(40);
  const [, rest] = /And (\d+) more, on \1 objects: controller-missing/.exec(text);
  expect(Number(rest) + text.match(/A possible lead/g).length).toBe(201);
  expect(text).toContain('Verdict. Linger found 200 warnings.');
  expect(text).toContain('And 197 more, on 197 objects: field-fight (197).');
  expect(text).toContain('Not checked: w7. timed out\nNot checked: w0, w1, w2 and 196 more');
});

test('a hint is no verdict, and its message is not claimed for other objects', async () => {
  const hint = (name, message) => ({
    rule: 'not-ready',
    severity: 'hint',
    confidence: 'confirmed',
    message,
    evidence: [],
    object: refOf(widget({}, name)),
  });
  expect(await scan([], { warnings: [hint('a', 'NoQuota'), hint('b', 'NoRoute')] })).toMatch(
    /^Verdict\.\n\nHint on Widget shop\/a: NoQuota \(confirmed, not-ready\)\. This rule also reports 1 Widget\.\n/,
  );
});
