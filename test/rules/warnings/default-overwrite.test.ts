import { LAST_APPLIED } from '../../../src/model/objects.ts';
import { entry, FINALIZER } from '../builders.ts';
import { offersWrites, ruleTable } from '../table.ts';
import { bare, onObject, onRequest, onWrite, PROXIED } from '../writes.ts';

const off = bare({ spec: { preload: false } });
const on = (metadata = {}, spec = {}) => bare({ metadata, spec: { preload: true, ...spec } });
const withFinalizer = on({ finalizers: [FINALIZER] });
const tls = (value, metadata = {}) => bare({ metadata, spec: { tls: { on: value } } });
const ownsPreload = (manager, more = {}) => ({
  managedFields: [entry(manager, { 'f:spec': { 'f:preload': {} } }, more)],
});
const applied = (manager) =>
  on({ annotations: { [LAST_APPLIED]: '{"spec":{"preload":false}}' }, ...ownsPreload(manager) });
const APPLIER = entry('kubectl-client-side-apply', {
  'f:metadata': { 'f:annotations': { [`f:${LAST_APPLIED}`]: {} } },
});
const appliedOnly = (manifest = {}) =>
  on({
    annotations: { [LAST_APPLIED]: JSON.stringify({ ...manifest, spec: { preload: false } }) },
    managedFields: [APPLIER],
  });
const reset = (confidence, field = 'spec.preload') => ({ confidence, field });
const updatedThroughProxy = (spec) =>
  onRequest(off, { ...withFinalizer, spec }, withFinalizer, { verb: 'update', proxied: PROXIED });

ruleTable('default-overwrite', {
  finds: [
    [
      'the write that adds a finalizer',
      onWrite(off, withFinalizer, { manager: 'manager' }),
      {
        ...reset('likely'),
        message: `spec.preload: false → true, reset to its default by "manager" in the write that added finalizer ${FINALIZER}`,
        fixes: offersWrites('restore-value'),
      },
    ],
    [
      'an operator that is named like a deploy tool, and a default of the parent',
      onWrite(tls(false), tls(true, { finalizers: [FINALIZER] }), { manager: 'ansible-operator' }),
      reset('likely', 'spec.tls.on'),
    ],
    [
      'an unknown client that only meant to add a label',
      onWrite(off, on({ labels: { a: 'b' } }), { manager: 'widgetd' }),
      reset('possible'),
    ],
    ['a difference from the last applied manifest', onObject(applied('manager')), reset('likely')],
    [
      'the same when nobody wrote after the apply',
      onObject(appliedOnly()),
      { ...reset('likely'), severity: 'warning' },
    ],
    [
      'as a hint, the same when an unknown client wrote',
      onObject(applied('widgetd')),
      { ...reset('possible'), severity: 'hint' },
    ],
    [
      'an audited patch that removes the field',
      onRequest(off, { spec: { preload: null } }, on()),
      reset('confirmed'),
    ],
    [
      'an audited update that changes only the finalizers',
      onRequest(off, withFinalizer, withFinalizer, { verb: 'update' }),
      reset('confirmed'),
    ],
    [
      'the same without the schema',
      onRequest(off, withFinalizer, withFinalizer, { verb: 'update', schema: undefined }),
      reset('possible'),
    ],
    ['an Update through the proxy that leaves the field out', updatedThroughProxy({}), reset('confirmed')],
  ],
  ignores: [
    ...['kubectl-edit', 'helm', 'argocd-controller', 'some-script'].map((manager) => [
      `${manager}, which sets the value on purpose`,
      onWrite(off, on({}, { size: 2 }), { manager }),
    ]),
    [
      'server-side apply',
      onWrite(off, on({ finalizers: [FINALIZER], ...ownsPreload('manager', { operation: 'Apply' }) }), {
        manager: 'manager',
      }),
    ],
    [
      'a value that is not the default',
      onWrite(bare({ spec: { replicas: 0 } }), bare({ spec: { replicas: 2 } }), { manager: 'manager' }),
    ],
    ['an annotation that was copied from another kind', onObject(appliedOnly({ kind: 'Gadget' }))],
    ['a person who changed the applied value', onObject(applied('kubectl-patch'))],
    ['an audited patch that sets the value', onRequest(off, { spec: { preload: true } }, on())],
    ['an Update through the proxy that sets the default on purpose', updatedThroughProxy({ preload: true })],
  ],
});
