import { HEAD, widget } from '../../lint/yaml/widget.ts';
import { ruleTable } from '../table.ts';
import { onYaml } from './lint-text.ts';

ruleTable('yaml-missing-field', {
  finds: [['a missing required field', onYaml(`${HEAD}spec:\n  mode: Fast\n`), { field: 'spec.image' }]],
  ignores: [['missing optional fields', onYaml(widget())]],
});
