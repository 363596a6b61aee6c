import { at, numberAt, textAt } from '../../model/json.ts';

const RESUMING = ['continue', 'reverseContinue', 'next', 'stepIn', 'stepOut', 'stepBack'];
const ALL = -1;

/** Follows the messages of one debug adapter, to tell whether it holds any thread of the program. */
export class StoppedThreads {
  private readonly stopped = new Set<number>();
  /** The thread of the last request to resume. A stop cancels it, since a step may end before its request is answered. */
  private resuming: number | undefined;

  get isPaused(): boolean {
    return this.stopped.size > 0;
  }

  /** Takes a message of the Debug Adapter Protocol, in either direction. */
  read(message: unknown): void {
    const name = `${textAt(message, 'type') ?? ''} ${textAt(message, 'event') ?? textAt(message, 'command') ?? ''}`;
    const resumes = RESUMING.includes(textAt(message, 'command') ?? '');
    const body = at(message, 'body');
    const thread = numberAt(body, 'threadId') ?? ALL;
    const continuesAll = at(body, 'allThreadsContinued') !== false;
    if (name === 'event stopped') {
      this.resuming = undefined;
      this.stopped.add(at(body, 'allThreadsStopped') === true ? ALL : thread);
    } else if (name === 'event continued') this.resume(thread, continuesAll);
    else if (name === 'event thread' && textAt(body, 'reason') === 'exited') this.stopped.delete(thread);
    else if (name === 'event terminated' || name === 'event exited') this.stopped.clear();
    else if (name.startsWith('request') && (resumes || name === 'request restart'))
      this.resuming = numberAt(message, 'arguments', 'threadId') ?? ALL;
    else if (at(message, 'success') === true && this.resuming !== undefined) {
      if (resumes) this.resume(this.resuming, /continue$/i.test(name) && continuesAll);
      else if (name === 'response restart') this.stopped.clear();
    }
  }

  private resume(thread: number, all: boolean): void {
    if (all) this.stopped.clear();
    this.stopped.delete(thread);
    this.stopped.delete(ALL);
  }
}
