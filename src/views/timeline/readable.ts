// Objects and request bodies as the detail pane shows them.
import { isRecord } from '../../model/json.ts';
import { shorten } from '../../text/format.ts';
import { toYaml } from '../../text/yaml.ts';

const MAX_VALUE_LENGTH = 20_000;

/** Leaves out managedFields, which are long. The diff editor shows them. */
export function readable(value: unknown): unknown {
  if (!isRecord(value) || !isRecord(value.metadata)) return value;
  return {
    ...value,
    metadata: Object.fromEntries(Object.entries(value.metadata).filter(([key]) => key !== 'managedFields')),
  };
}

export function show(value: unknown): string {
  return shorten(toYaml(value).trimEnd(), MAX_VALUE_LENGTH);
}
