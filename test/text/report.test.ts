import { expect, it } from 'vitest';
import { DEFAULT_SETTINGS } from '../../src/model/settings.ts';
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
    { object, state: 'exists', metadata, findings: [hostile], skipped: [{ what: 'pods', reason: '_no_' }] },
    { place: 'prod', now: Date.parse('2025-01-01T02:00:00Z'), settings: DEFAULT_SETTINGS },
  );
  expect(report.split('\n')).toEqual(
    expect.arrayContaining([
      '## Namespace shop has been stuck for 2 h',
      '- **Deletion requested:** 2025-01-01T00:00:00.000Z',
      '- **Finalizers:** \\*x\\*',
      '- \\[click\\]\\(http\\://a.invalid\\) \\# title (likely)',
      '  - Evidence: \\<img src=x\\> \\@team',
      "  - Fix: Run `` kubectl get 'a`b' ``",
      '- pods: \\_no\\_',
    ]),
  );
});
