import { mentions, ruleTable } from '../table.ts';
import { bare, onRequest, PROXIED } from '../writes.ts';

const stored = bare({ spec: { size: 1, ports: [{ name: 'a' }] } });
const patched = (sent, options = {}) => onRequest(stored, sent, stored, options);
const updated = (spec, warnings = []) =>
  patched({ ...stored, spec }, { verb: 'update', proxied: { ...PROXIED, warnings } });

ruleTable('field-pruned', {
  finds: [
    [
      'a field of a merge patch',
      patched({ spec: { colour: 'red' } }),
      { field: 'spec.colour', confidence: 'confirmed' },
    ],
    [
      'a field of a list item',
      patched({ spec: { ports: [{ name: 'a', nodePort: 1 }] } }),
      { field: 'spec.ports[*].nodePort' },
    ],
    [
      'a field of a JSON Patch',
      patched([{ op: 'add', path: '/spec/colour', value: 'red' }]),
      { field: 'spec.colour' },
    ],
    [
      'a status field that was sent to /status',
      patched({ status: { phase: 'Ready' } }, { subresource: 'status' }),
      { field: 'status' },
    ],
    [
      'a field of an Update through the proxy',
      updated({ ports: [{ name: 'a', nodePort: 1 }] }, ['unknown field "spec.ports[0].nodePort"']),
      { confidence: 'confirmed', evidence: mentions('answered with the warning') },
    ],
    [
      'the same with no warning, which may be a webhook',
      updated({ colour: 'red' }),
      { evidence: mentions('webhook') },
    ],
  ],
  ignores: [
    ['a field that was stored', patched({ spec: { size: 1 } })],
    ['nulls and zero values', patched({ spec: { a: null, b: false, c: 0, d: {} } })],
    [
      'a status that was sent to the object',
      patched({ status: { phase: 'Ready' } }),
      'status-sent-to-object',
    ],
    [
      'an object of which only the metadata is known',
      patched({ spec: { colour: 'red' } }, { partial: true }),
    ],
    [
      'an Update through the proxy, before the defaults are filled in',
      updated({ ports: null, tls: { since: null } }),
    ],
  ],
});
