import { widget } from '../../lint/yaml/widget.ts';
import { ruleTable } from '../table.ts';
import { onYaml } from './lint-text.ts';

ruleTable('yaml-unknown-field', {
  finds: [['a field that the CRD does not declare', onYaml(widget('colour: red')), { field: 'spec.colour' }]],
  ignores: [['any field under preserve-unknown-fields', onYaml(widget('config: {colour: red}'))]],
});
