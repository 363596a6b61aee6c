import { MAX_RECORD_BYTES } from '../store/json-records.ts';
import {
  MAX_ANSWER_BYTES,
  parseAnswer,
  type Answer,
  type AnswerLine,
  type Question,
} from '../store/saved-answers.ts';

/** Masking and escaping make a line longer. */
const HEADROOM = 2;

/** Collects the first answer to each question, and makes the lines of a recording from them. */
export class AnswerLog {
  private readonly answers = new Map<string, Answer & { question: Question; about: string }>();

  add(question: Question, about: string, answer: Answer): void {
    const key = `${question} ${about}`;
    if (!this.answers.has(key)) this.answers.set(key, { ...answer, question, about });
  }

  /** Leaves out an answer that a reader would refuse. Its question then counts as not asked. */
  lines(): AnswerLine[] {
    // Thousands of objects can share one list of their peers, or have the same empty answer.
    const byValue = Map.groupBy(this.answers.values(), ({ value, question }) =>
      question === 'peers' ? value : Symbol(),
    );
    const lines = new Map<string, AnswerLine>();
    let room = MAX_ANSWER_BYTES;
    for (const [first, ...others] of byValue.values()) {
      const line = first && lineOf(first.question, first);
      if (!line) continue;
      const text = JSON.stringify(line);
      if (!lines.has(text)) {
        const size = HEADROOM * Buffer.byteLength(text);
        if (size > Math.min(room, MAX_RECORD_BYTES)) continue;
        room -= size;
        lines.set(text, line);
      }
      for (const { about } of [first, ...others]) lines.get(text)?.about.push(about);
    }
    return [...lines.values()];
  }
}

/** Undefined for a value that does not fit, such as that of a dry run that was not made, or a log that was not read. */
function lineOf(question: Question, { value, skipped }: Answer): AnswerLine | undefined {
  try {
    return { type: 'answer', question, about: [], value: parseAnswer(question, value), skipped };
  } catch {
    return undefined;
  }
}
