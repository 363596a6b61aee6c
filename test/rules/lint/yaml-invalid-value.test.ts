import { widget } from '../../lint/yaml/widget.ts';
import { ruleTable } from '../table.ts';
import { onYaml } from './lint-text.ts';

ruleTable('yaml-invalid-value', {
  finds: [
    [
      'a word that kubectl reads as a boolean',
      onYaml(widget('note: no')),
      { severity: 'error', field: 'spec.note' },
    ],
  ],
  ignores: [['the same word in quotes', onYaml(widget('note: "no"'))]],
});
