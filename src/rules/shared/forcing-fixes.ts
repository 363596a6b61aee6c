// What is offered after every other fix, and what is said when no rule has anything to say.
import type { Finding, Fix } from '../../model/findings.ts';
import { listAt } from '../../model/json.ts';
import { isExcluded } from '../../model/skipped.ts';
import { listNames } from '../../text/format.ts';
import type { FinalizerContext, ObjectContext } from '../cause-context.ts';
import { downFindings } from '../causes/controller-down.ts';
import { controlPlane } from '../controller/identify.ts';
import { cause, target, when } from './finding-parts.ts';

export function removal({ ref, finalizer, entry }: FinalizerContext): Fix {
  const [name = '', ...scope] = target(ref);
  return {
    text: `As a last resort, remove ${finalizer}. ${entry?.ifForced ?? 'Whatever it would have cleaned up stays behind.'}`,
    // The name of a finalizer on a custom resource can be any text, and must not be read as a flag.
    ...(!finalizer.startsWith('-') && { command: ['linger', 'remove-finalizer', name, finalizer, ...scope] }),
    write: { action: 'remove-finalizer', object: ref, finalizer },
  };
}

/** Not offered while the user has kinds left out: what holds the namespace may be among them. */
export async function finalization({ facts, ref }: ObjectContext): Promise<Fix | undefined> {
  if ((await facts.contents(ref.name)).failed.some(isExcluded)) return undefined;
  return {
    text: 'As a last resort, finalize the Namespace. Whatever is left in it is stranded in storage',
    write: { action: 'finalize-namespace', object: ref },
  };
}

export async function unexplained(subject: ObjectContext): Promise<Finding[]> {
  const { object, ref, facts, deletion } = subject;
  const held = ref.kind === 'Namespace' ? listAt(object, 'spec', 'finalizers').map(String) : [];
  const foreign = held.filter((name) => name !== 'kubernetes');
  const ours = ref.kind === 'Namespace' && foreign.length === 0;
  const down = ours ? downFindings(subject, await controlPlane(facts)) : [];
  if (down.length > 0) return down;
  const unread = ours ? (await facts.contents(ref.name)).failed.map(({ what }) => what) : [];
  const others =
    foreign.length > 0 ? `Nothing has released ${listNames(foreign)} in spec.finalizers` : undefined;
  return [
    cause(subject, {
      rule: 'controller-silent',
      message:
        others ??
        (ours ? 'The namespace controller has not finished' : 'Nothing holds it, yet it is still stored'),
      confidence: 'possible',
      evidence: [
        { text: `It was deleted at ${when(deletion.requested)}` },
        {
          text:
            unread.length > 0
              ? `It may still have content, since this was not read: ${listNames(unread)}`
              : ours
                ? 'No content was found in it; the controller starts about 5 s after a deletion'
                : 'It has no metadata.finalizers',
        },
      ],
      fixes:
        ref.kind === 'Namespace'
          ? []
          : [{ text: 'Delete it again', write: { action: 'delete', object: ref } }],
    }),
  ];
}
