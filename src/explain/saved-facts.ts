// Puts a recording between the rules and their facts: it gives the answers that were saved, and reports those to save.
import { kindKey, type KubeObject, type ObjectRef } from '../model/objects.ts';
import type { ClusterFacts } from '../rules/cause-context.ts';
import type { Question } from '../store/saved-answers.ts';
import { PassFacts } from './facts.ts';
import type { ExplainPass } from './pass.ts';
import type { Trace } from './trace.ts';

type Args<Method extends Question & keyof ClusterFacts> = Parameters<ClusterFacts[Method]>;
type Result<Method extends Question & keyof ClusterFacts> = ReturnType<ClusterFacts[Method]>;

/** The facts for the rules of an explanation. */
export function factsFor(pass: ExplainPass, trace: Trace): ClusterFacts {
  const { known, onAnswer } = pass.scope;
  return (known?.saved ?? onAnswer) ? new SavedFacts(pass, trace) : new PassFacts(pass, trace);
}

/** A question with no saved answer is put to the file's objects, which never prove that something is missing. */
class SavedFacts extends PassFacts {
  override get(...args: Args<'get'>): Result<'get'> {
    return this.ask('get', args, (facts) => facts.get(...args));
  }

  override getMetadata(...args: Args<'getMetadata'>): Result<'getMetadata'> {
    return this.ask('getMetadata', args, (facts) => facts.getMetadata(...args));
  }

  override objectOf(ref: ObjectRef): Result<'objectOf'> {
    return this.ask('objectOf', [ref.uid], (facts) => facts.objectOf(ref));
  }

  override list(...args: Args<'list'>): Result<'list'> {
    return this.ask('list', args, (facts) => facts.list(...args));
  }

  override listSummaries(...args: Args<'listSummaries'>): Result<'listSummaries'> {
    return this.ask('listSummaries', args, (facts) => facts.listSummaries(...args));
  }

  override hasNamespace(name: string): Result<'hasNamespace'> {
    return this.ask('hasNamespace', [name], (facts) => facts.hasNamespace(name));
  }

  override contents(namespace: string): Result<'contents'> {
    return this.ask('contents', [namespace], (facts) => facts.contents(namespace));
  }

  override dependents(...[owner, only]: Args<'dependents'>): Result<'dependents'> {
    return this.ask('dependents', [owner.uid, only], (facts) => facts.dependents(owner, only));
  }

  override async peers(object: ObjectRef): Result<'peers'> {
    const about = [kindKey(object), object.namespace];
    const { items, reporting } = await this.ask('peers', about, (facts) => facts.peers(object));
    const unsaved = await new PassFacts(this.pass, this.trace.branch()).peers(object);
    return {
      items,
      reporting,
      lastWrites: (manager) =>
        this.askAtOnce('lastWrites', [...about, manager], () => unsaved.lastWrites(manager)),
    };
  }

  override schemaOf(object: ObjectRef): Result<'schemaOf'> {
    return this.ask('schemaOf', [kindKey(object)], (facts) => facts.schemaOf(object));
  }

  override events(object: ObjectRef): Result<'events'> {
    return this.ask('events', [object.uid], (facts) => facts.events(object));
  }

  override revisions(object: ObjectRef): Result<'revisions'> {
    return this.askAtOnce('revisions', [object.uid], () => super.revisions(object));
  }

  override logLines(pod: KubeObject, object: KubeObject): Result<'logLines'> {
    const about = [pod.metadata.uid, object.metadata.uid];
    return this.ask('logLines', about, (facts) => facts.logLines(pod, object));
  }

  override mayWrite(...args: Args<'mayWrite'>): Result<'mayWrite'> {
    const [account, type, namespace, subresource] = args;
    const about = [account.namespace, account.name, kindKey(type), namespace, subresource];
    return this.ask('mayWrite', about, (facts) => facts.mayWrite(...args));
  }

  override dryRunRemoval(object: KubeObject, finalizer: string): Result<'dryRunRemoval'> {
    const about = [object.metadata.uid, finalizer];
    return this.ask('dryRunRemoval', about, (facts) => facts.dryRunRemoval(object, finalizer));
  }

  override cached<Value>(key: string, compute: (facts: ClusterFacts) => Promise<Value>): Promise<Value> {
    return this.once(`rule ${key}`, ({ trace }) => compute(new SavedFacts(this.pass, trace)));
  }

  private async ask<Value>(
    question: Question,
    args: (string | undefined)[],
    read: (facts: PassFacts) => Promise<Value>,
  ): Promise<Value> {
    const trace = this.trace.branch();
    const isSaved = this.pass.scope.known?.saved?.find(question, aboutOf(args)) !== undefined;
    const unsaved = isSaved ? undefined : await read(new PassFacts(this.pass, trace));
    const value = this.askAtOnce(question, args, () => unsaved as Value, trace);
    this.trace.merge(trace);
    return value;
  }

  private askAtOnce<Value>(
    question: Question,
    args: (string | undefined)[],
    read: () => Value,
    trace?: Trace,
  ): Value {
    const { known, onAnswer } = this.pass.scope;
    const about = aboutOf(args);
    const answer = known?.saved?.find(question, about) ?? {
      value: read(),
      skipped: [...(trace?.skipped.values() ?? [])],
    };
    for (const entry of answer.skipped) this.trace.skip(entry);
    onAnswer?.(question, about, answer);
    // A saved value was checked against the shape for its question.
    return answer.value as Value;
  }
}

function aboutOf(args: (string | undefined)[]): string {
  return args.join(' ').trimEnd();
}
