import { expect, it } from 'vitest';
import { deletionOf } from '../../src/model/objects.ts';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
import { lookupFinalizer } from '../../src/rules/catalog.ts';
import { markdownReport, withDocs } from '../../src/text/report.ts';

const object = { apiVersion: 'v1', kind: 'Namespace', namespace: '', name: 'shop', uid: 'n' };
const finding = (rule, message, more = {}) => ({
  rule,
  severity: 'cause',
  message,
  confidence: 'likely',
  evidence: [],
  object,
  ...more,
});
const down = finding('controller-down', 'Scaled to 0');
const chain = [finding('namespace-content', 'Waiting on 2 objects', { causes: [down, down] })];

it('links nested findings to their rule', () => {
  expect(withDocs(chain)[0].causes[0].doc).toBe('linger rules controller-down');
});

it('keeps text from the cluster from becoming Markdown', () => {
  const hostile = finding('cleanup-failing', '[click](http://a.invalid)\n# title', {
    evidence: [{ text: '<img src=x> @team' }],
    fixes: [{ text: 'Run', command: ['kubectl', 'get', 'a`b'] }],
  });
  const metadata = { deletionTimestamp: '2025-01-01T00:00:00Z', finalizers: ['*x*'] };
  const report = markdownReport(
    {
      object,
      state: 'exists',
      metadata,
      deletion: deletionOf(metadata),
      findings: [hostile],
      skipped: [{ what: 'pods', reason: '_no_' }],
    },
    {
      place: 'prod',
      now: Date.parse('2025-01-01T02:00:00Z'),
      settings: DEFAULT_SETTINGS,
      lookup: lookupFinalizer,
    },
  );
  expect(report.split('\n')).toEqual(
    expect.arrayContaining([
      '## Namespace shop has been stuck for 2 h: \\[click\\]\\(http\\://a.invalid\\) \\# title \\(likely\\).',
      '- **Deletion requested:** 2025-01-01T00:00:00.000Z',
      '- **Finalizers:** \\*x\\*',
      "**Best:** Run `` kubectl get 'a`b' ``",
      '  - Evidence: \\<img src=x\\> \\@team',
      "  - Fix: Run `` kubectl get 'a`b' ``",
      '- pods: \\_no\\_',
    ]),
  );
});

it('masks credentials in every part of a report', () => {
  const leaky = finding('cleanup-failing', 'Cannot reach redis://:hunter2@db', {
    evidence: [{ text: 'status.token changed to hunter2 at 2025-01-01T00:00:00Z' }],
    fixes: [{ text: 'Try DB_PASS=hunter2', command: ['tool', '--token=hunter2'] }],
    causes: [finding('controller-down', 'Exited: sent Bearer hunter2')],
  });
  const reset = finding('default-overwrite', 'spec.pin: 0 → hunter2', {
    severity: 'warning',
    field: 'spec.pin',
  });
  const skipped = [{ what: 'secrets', reason: 'proxy http://ann:hunter2@proxy refused' }];
  const report = markdownReport(
    { object, state: 'exists', findings: [leaky, reset], skipped },
    { place: 'prod', now: 0, settings: DEFAULT_SETTINGS, lookup: lookupFinalizer },
  );
  expect(report).not.toContain('hunter2');
  expect(report).toContain('status.token changed to \\(masked\\) at 2025');
  expect(report).toContain('The values of spec.pin are masked.');
  expect(report).toContain('- secrets: proxy http\\://ann:\\(masked\\)\\@proxy refused');
});
