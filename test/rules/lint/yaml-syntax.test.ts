import { widget } from '../../lint/yaml/widget.ts';
import { ruleTable } from '../table.ts';
import { onYaml } from './lint-text.ts';

ruleTable('yaml-syntax', {
  finds: [['a list that is not closed', onYaml(widget('config: [a')), { severity: 'error' }]],
  ignores: [['the same in a file that is not a manifest', onYaml('config: [a\n')]],
});
