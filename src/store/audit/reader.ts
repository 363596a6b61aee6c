import type { Entry } from '../../core/history.ts';
import { textAt } from '../../core/json.ts';
import type { EntryReader } from '../entry-reader.ts';
import type { History } from '../history.ts';

export function isAuditEvent(line: unknown): boolean {
  return textAt(line, 'apiVersion')?.startsWith('audit.k8s.io/') ?? false;
}

export class AuditReader implements EntryReader {
  readonly history: History;

  constructor(history: History) {
    this.history = history;
  }

  read(line: unknown): Entry[] {
    throw new Error(isAuditEvent(line) ? 'audit events cannot be read yet' : 'not an audit event');
  }

  finish(): Entry[] {
    return [];
  }

  notices(): string[] {
    return [];
  }
}
