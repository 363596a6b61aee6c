import * as v from 'valibot';

/** An `ObjectRef`, as the journal and recordings store it. */
export const REF_SCHEMA = v.object({
  apiVersion: v.string(),
  kind: v.string(),
  namespace: v.string(),
  name: v.string(),
  uid: v.string(),
});
