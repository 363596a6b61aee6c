import { describe, expect, test } from 'vitest';
import { check, fixed, go, workspaceOf } from './check.ts';

const RULE = 'go-omitempty-default';
const spec = (fields, rest = '') => go(`package v1\n\n${rest}\ntype Spec struct {\n${fields}\n}\n`);
const want = (severity) => (severity ? ` // want ${severity}` : '');
const D = '+kubebuilder:default';
const V = '+kubebuilder:validation';

test.each([
  ['bool', `${D}=true`, 'warning'],
  ['bool', `${D}:=true`, 'warning'],
  ['bool', '+default=true', 'warning'],
  ['bool', `${D}={true}`, 'warning'],
  ['bool', `${D}=false`],
  ['bool', `+default=true\n${D}=false`],
  ['bool', `Set ${D}=true to turn it on.`],
  ['bool', `${V}:default:=true`],
  ['*bool', `${D}=true`],
  ['int32', `${D}=3`, 'warning'],
  ['int64', `${D}=-1`, 'warning'],
  ['float64', `${D}=0.5`, 'warning'],
  ['time.Duration', `${D}=5`, 'warning'],
  ['int', `${D}:5`],
  ['int', `${D}=0`],
  ['int', `${D}=3\n${V}:Minimum=0`, 'warning'],
  ['int', `${D}=3\n${V}:Minimum=1`],
  ['int', `${V}:Minimum:=1\n${D}=3`],
  ['int', `${D}=3\n+k8s:minimum=1`],
  ['int', `${D}=3\n${V}:Minimum=0\n${V}:ExclusiveMinimum=true`],
  ['int', `${D}=3\n${V}:Minimum=0\n${V}:ExclusiveMinimum=false`, 'warning'],
  ['int', `${D}=-3\n${V}:Maximum=-1`],
  ['int', `${D}=2\n${V}:Enum=1;2`],
  ['int', `${D}=2\n${V}:Enum=0;2`, 'warning'],
  ['string', `${D}=fast`, 'hint'],
  ['string', `${D}:string=fast`, 'hint'],
  ['string', `${D}="2048"`, 'hint'],
  ['string', `${D}="0"`, 'hint'],
  ['string', `${D}="false"`, 'hint'],
  ['string', `${D}=""`],
  ['string', '+default=ref(Unknown)'],
  ['string', `${D}=a\n${V}:MinLength=0`, 'hint'],
  ['string', `${D}=a\n${V}:MinLength=1`],
  ['string', `${D}=a\n${V}:Pattern='^[a-z]+$'`],
  ['string', `${D}=a\n${V}:Pattern='^[a-z]*$'`, 'hint'],
  ['string', `${D}=a\n${V}:Pattern="^\\\\w*$"`, 'hint'],
  ['string', `${D}=a\n${V}:Pattern=(`],
  ['string', `${D}=a\n${V}:Enum=a;b`],
  ['string', `${D}=a\n${V}:Enum:=a;b`],
  ['string', `${D}=a\n${V}:Enum={a,b}`],
  ['string', `${D}=a\n${V}:Enum={"a","b"}`],
  ['string', `${D}=a\n${V}:Enum={"a", ""}`, 'hint'],
  ['string', `${D}=a\n${V}:Enum="";a`, 'hint'],
  ['[]string', `${D}={a,b}`, 'hint'],
  ['[]string', '+default=["a"]', 'hint'],
  ['[]string', `${D}={a}\n${V}:items:MinLength=1`, 'hint'],
  ['[]string', `${D}={}`],
  ['[]string', '+default=[]'],
  ['[]string', `${D}={a}\n${V}:MinItems=1`],
  ['map[string]int', `${D}={a: 1}`, 'hint'],
  ['struct{ A int }', `${D}={A: 1}`],
  ['metav1.Duration', `${D}="5m"`],
])('%s with %j: %s', (type, markers, severity) => {
  const comments = markers.replace(/^/gm, '// ');
  check(RULE, { 'a.go': spec(`${comments}\nF ${type} 'json:"f,omitempty"'${want(severity)}`) });
});

test.each([
  [`F bool 'json:"f,omitzero"'`, 'warning'],
  [`F bool 'json:",omitempty"'`, 'warning'],
  [`F bool 'yaml:"f" json:"f,omitempty" protobuf:"varint,1"'`, 'warning'],
  [`F bool "json:\\"f,omitempty\\""`, 'warning'],
  [`F bool 'json:"f"'`],
  [`F bool 'json:"f" yaml:"f,omitempty"'`],
  [`F bool 'json:"omitempty"'`],
  [`F bool 'json:"-"'`],
  [`f bool 'json:"f,omitempty"'`],
  [`F []bool 'json:"f,omitzero"'`],
])('the tag in %s: %s', (field, severity) => {
  check(RULE, { 'a.go': spec(`//${D}=true\n${field}${want(severity)}`) });
});

test.each([
  ['Port', '', 'hint'],
  ['MetricsPort', `${V}:Minimum=0`, 'hint'],
  ['RequestTimeout', '', 'hint'],
  ['IntervalSeconds', '', 'hint'],
  ['RequestTimeout', `${V}:Minimum=0`, 'warning'],
  ['GracePeriodSeconds', '', 'warning'],
  ['MaxReports', '', 'warning'],
  ['TimeoutRetries', '', 'warning'],
])('the number %s with %j: %s', (name, marker, severity) => {
  check(RULE, { 'a.go': spec(`// ${D}=5\n// ${marker}\n${name} int 'json:"f,omitempty"'${want(severity)}`) });
});

const FIELD = `F bool 'json:"f,omitempty"'`;

test.each([
  ['a group across a blank line', `// ${D}=true\n\n// F is on.\n${FIELD} // want warning`],
  ['a group with no doc comment', `// ${D}=true\n\n${FIELD} // want warning`],
  ['not a group further up', `// ${D}=true\n\n// Section.\n\n// F is on.\n${FIELD}`],
  ['not that of the field before', `// ${D}=true\nE *bool\n${FIELD}`],
  ['not a trailing comment', `E *bool // ${D}=true\n${FIELD}`],
  ['an anonymous struct', `E []struct {\n// ${D}=true\n${FIELD} // want warning\n}`],
  ['silenced on its line', `// ${D}=true\n${FIELD} // linger:ignore`],
  ['silenced in the doc comment', `// +linger:ignore a-b, ${RULE}\n// ${D}=true\n${FIELD}`],
  ['another rule silenced', `// ${D}=true\n// linger:ignore a-b\n${FIELD} // want warning`],
  [
    'the field before silenced',
    `// ${D}=true\n\nE int // linger:ignore\n// ${D}=true\n${FIELD} // want warning`,
  ],
])('comments: %s', (_name, fields) => {
  check(RULE, { 'a.go': spec(fields) });
});

describe('named types', () => {
  const field = (type, value, severity) =>
    `// ${D}=${value}\nF${type.replace('.', '')} ${type} 'json:",omitempty"'${want(severity)}`;

  test('follow aliases and chains, and take validation from each link', () => {
    check(RULE, {
      '/w/api/v1/a.go': spec(
        [
          field('Toggle', true, 'warning'),
          field('Count', 2),
          field('Mode', 'a'),
          field('Free', 'a', 'hint'),
          field('Optional', true),
          field('Loop', 1),
        ].join('\n'),
      ),
      '/w/api/v1/b.go': `package v1
        type Toggle = Flag
        type Flag bool
        type Count Positive
        // ${V}:Minimum=1

        // Positive is above zero.
        type Positive int32
        type (
          // ${V}:Enum=a;b
          Mode string
          Free string
        )
        type Optional *bool
        type Loop Pool
        type Pool Loop
        `,
    });
  });

  test('resolve by package, not by name', () => {
    const imports = `import (
      "example.com/op/pkg/shared"
      old "example.com/op/api/v1beta1"
      . "example.com/op/pkg/dotted"
      appsv1 "k8s.io/api/apps/v1"
      other "example.org/other/core/v1"
    )`;
    const fields = [
      field('shared.Toggle', true, 'warning'),
      field('old.Toggle', true),
      field('Toggle', true),
      field('Dotted', true, 'warning'),
      field('appsv1.Toggle', true),
      field('other.Toggle', true),
    ];
    check(RULE, {
      '/w/api/v1/a.go': spec(fields.join('\n'), imports),
      '/w/api/v1beta1/a.go': 'package v1beta1\ntype Toggle struct{}\n',
      '/w/api/apps/v1/a.go': 'package v1\ntype Toggle bool\n',
      '/elsewhere/pkg/shared/a.go': 'package shared\ntype Toggle *bool\n',
      '/w/pkg/shared/a.go': 'package shared\ntype Toggle flag\ntype flag bool\n',
      '/w/pkg/dotted/a.go': 'package dotted\ntype Dotted bool\n',
    });
  });
});

test.each([
  ['LF', (text) => text],
  ['CRLF and a BOM', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('both fixes clear the finding, with %s', (_name, saved) => {
  const file = (field) => saved(spec(`\t// Größe 🙂\n\t// ${D}=true\n\n\t// Doc.\n\t${field}`));
  const text = file(`Preload bool 'json:"preload,omitempty,omitzero" yaml:"p,omitempty"'`);
  const [finding] = workspaceOf({ 'a.go': text }).lint('a.go');
  expect(text.slice(finding.span.start, finding.span.end)).toBe('Preload');
  expect(finding.message).toContain('An explicit false in Preload is reset to true');
  const results = finding.fixes.map((fix) => fixed(text, fix));
  expect(results).toEqual([
    file(`Preload *bool 'json:"preload,omitempty,omitzero" yaml:"p,omitempty"'`),
    file(`Preload bool 'json:"preload" yaml:"p,omitempty"'`),
  ]);
  for (const result of results) check(RULE, { 'a.go': result });
});
