// Go code for the tables of the rules about reconcilers.
import { expect } from 'vitest';
import { fixed, go, parses, workspaceOf } from '../../lint/go/check.ts';

const TYPES = go(`package v1
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status

// Widget has a status subresource.
type Widget struct {
	Status State 'json:"status"'
}

// +kubebuilder:object:root=true
type Gadget struct {
	Status State 'json:"status"'
}

type Plain struct {
	Status State 'json:"status"'
}
`);

/** A reconciler that has read `w`. */
export const reconciler = (body, rest = '', kind = 'Widget') => `package controller
import (
	api "example.com/op/api/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)
func (r *R) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	w := &api.${kind}{}
	r.Get(ctx, req.NamespacedName, w)
	${body.replaceAll('\n', '\n\t')}
}
${rest}`;

export const helper = (name, body) =>
  `func (r *R) ${name}(ctx context.Context, w *api.Widget) error {\n${body}\n}\n`;

const filesOf = (text, name, types) => ({ '/op/api/v1/types.go': types, [`/op/controller/${name}`]: text });

/** The findings in a file beside the API types. `at` is the text that each one marks. */
export const lint =
  (text, name = 'a.go', types = TYPES) =>
  () => {
    expect(parses(text)).toBe(true);
    return workspaceOf(filesOf(text, name, types))
      .lint(`/op/controller/${name}`)
      .map((finding) => ({ ...finding, at: text.slice(finding.span.start, finding.span.end) }));
  };

/** Applies the first fix of the only finding, and checks that no finding is left. Returns the edited file, if there is a fix. */
export function afterFix(text) {
  const findings = lint(text)();
  expect(findings).toHaveLength(1);
  const [fix] = findings[0].fixes ?? [];
  if (!fix) return undefined;
  const edited = fixed(fix.file ? TYPES : text, fix);
  expect((fix.file ? lint(text, 'a.go', edited) : lint(edited))()).toEqual([]);
  return edited;
}
