import { refOf } from '../../src/model/objects.ts';

/** All that a reader is told, but for the commands and writes that need a cluster. */
const told = ({ rule, severity, confidence, message, finalizer, evidence, fixes, causes }) => ({
  rule,
  confidence,
  finalizer,
  // A warning counts the writes so far, which go on.
  ...(severity === 'cause' && { message, evidence, fixes: fixes?.map(({ text }) => text) }),
  causes: causes?.map(told),
});

/** What `why` says about an object in an opened source, with no dry run. */
export async function findingsIn({ engine }, object) {
  const { findings } = await engine.why({ source: 's', object: refOf(object), probe: false });
  return findings.map(told);
}
