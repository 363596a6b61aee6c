import { ruleTable } from '../table.ts';
import { onGo } from './lint-text.ts';

const spec = (type) =>
  onGo(`type Spec struct {\n// +kubebuilder:default=true\nPreload ${type} 'json:"preload,omitempty"'\n}`);

ruleTable('go-omitempty-default', {
  finds: [['a bool with omitempty and a default', spec('bool'), { severity: 'warning' }]],
  ignores: [['a pointer', spec('*bool')]],
});
