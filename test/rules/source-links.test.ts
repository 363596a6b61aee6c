import { expect, test } from 'vitest';
import { linkOf } from '../../src/model/source-links.ts';
import { SOURCE_LINKS } from '../../src/rules/source-links.ts';

const finalizer = 'example.com/cleanup';

test.each([
  ['default-overwrite', { path: ['spec', 'on'] }, 'go-omitempty-default'],
  ['finalizer-sent-to-status', { finalizer }, 'go-finalizer-status-write'],
  ['finalizer-sent-to-status', { finalizer, severity: 'cause' }, 'go-finalizer-status-write'],
  ['finalizer-sent-to-status', { severity: 'hint' }, undefined],
  ['status-sent-to-object', {}, 'go-status-sent-to-object'],
  ['status-subresource-missing', {}, 'go-status-subresource-missing'],
  ['writes-refused', { finalizer }, 'go-finalizer-added-late'],
  ['writes-refused', { finalizer, severity: 'cause' }, undefined],
  ['writes-refused', {}, undefined],
  ['finalizer-wiped', { finalizer }, undefined],
])('%s with %j leads to %s', (rule, parts, lintRule) => {
  const finding = { rule, severity: 'warning', message: '', confidence: 'confirmed', evidence: [], ...parts };
  expect(linkOf(SOURCE_LINKS, finding)?.lintRule).toBe(lintRule);
});
