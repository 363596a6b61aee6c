import { expect, test } from 'vitest';
import { redact } from '../../src/editor/redact-answer.ts';

const finding = (field, value) => ({
  rule: 'default-overwrite',
  field,
  message: `a and b take turns: ${value}`,
  evidence: [{ text: `set to ${value}` }],
  fixes: [{ text: 'Restore', write: { action: 'restore-value', value } }],
});

test('values quoted by a finding about a sensitive field are dropped, at any depth', () => {
  const text = JSON.stringify(
    redact({ findings: [{ rule: 'x', causes: [finding('spec.env[DB].value', 'hunter2')] }] }),
  );
  expect(text).toContain('spec.env[DB].value');
  expect(text).not.toContain('hunter2');
});

test('credentials in a quoted message are masked, and other findings stay whole', () => {
  const text = JSON.stringify(
    redact([finding('spec.replicas', 'three'), { text: 'dial postgres://app:hunter2@db failed' }]),
  );
  expect(text).toContain('a and b take turns: three');
  expect(text).toContain('postgres://app:(masked)@db');
});
