import { expect, test } from 'vitest';
import { ruleTable } from '../table.ts';
import { afterFix, lint, reconciler } from './go-code.ts';

const STATUS = 'r.Status().Update(ctx, w)';
const on = (body, kind = 'Gadget') => lint(reconciler(body, '', kind));
const withMarkers = (markers) =>
  lint(
    reconciler(STATUS),
    'a.go',
    `package v1\n${markers}\ntype Widget struct {\nStatus S \`json:"status"\`\n}\n`,
  );
const ROOT = '// +kubebuilder:object:root=true';

ruleTable('go-status-subresource-missing', {
  finds: [
    ['an Update', on(STATUS), { at: STATUS, related: { file: '/op/api/v1/types.go' } }],
    ['a Patch through SubResource', on('r.SubResource("status").Patch(ctx, w, patch)'), { kind: 'Gadget' }],
    [
      'a type with other subresources',
      withMarkers(`${ROOT}\n// +kubebuilder:subresource:scale:specpath=.a`),
      {},
    ],
  ],
  ignores: [
    ['a type with the marker', on(STATUS, 'Widget')],
    ['a marker with no space', withMarkers(`${ROOT}\n//+kubebuilder:subresource:status`)],
    [
      'a marker further up',
      withMarkers(`// +kubebuilder:subresource:status\n\n${ROOT}\n\n// Widget is one.`),
    ],
    ['a type that controller-gen makes no CRD from', on(STATUS, 'Plain')],
    ['a type from elsewhere', on(STATUS, 'Unknown')],
    ['an Update of the object', on('r.Update(ctx, w)')],
    ['the status of another object', on('r.Status().Update(ctx, pod)')],
    ['a test file', lint(reconciler(STATUS, '', 'Gadget'), 'a_test.go')],
  ],
});

test('adds the marker in the file of the type', () => {
  expect(afterFix(reconciler(STATUS, '', 'Gadget'))).toContain(
    `}\n\n// +kubebuilder:subresource:status\n${ROOT}\ntype Gadget`,
  );
});
