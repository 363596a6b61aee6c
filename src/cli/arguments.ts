// Takes a command line as kubectl would, and rewrites it into one that commander reads the same way.
import type { Command, Option } from 'commander';
import { LingerError } from '../model/errors.ts';
import { shellCommand } from '../text/escape.ts';

/** A flag with its value, or a word that is neither. */
interface Token {
  words: string[];
  isFlag: boolean;
  option?: Option;
  value?: string;
}

export interface CommandLine {
  command?: Command;
  /** The flags in front of the command's name. */
  leading: Token[];
  /** What follows that name. With no such command, it starts with the unknown name. */
  rest: Token[];
}

export function readCommandLine(program: Command, words: readonly string[]): CommandLine {
  // Until the command is known, a word is a flag's value if any command would take it for one.
  const anyOption = program.commands.flatMap(({ options }) => options);
  const tokens = tokenize(words, anyOption);
  const position = tokens.findIndex(({ isFlag }) => !isFlag);
  const leading = position < 0 ? tokens : tokens.slice(0, position);
  const command = program.commands.find((each) => each.name() === tokens[position]?.words[0]);
  if (!command) return { leading, rest: tokens.slice(leading.length) };
  const at = firstPlainWord(words, anyOption);
  return {
    command,
    leading: tokenize(words.slice(0, at), command.options),
    rest: tokenize(withDoubleDash(command, words.slice(at + 1)), command.options),
  };
}

/** A word such as -Av is several tokens, so their number does not tell the position. */
function firstPlainWord(words: readonly string[], options: readonly Option[]): number {
  return words.findIndex((_word, last) =>
    tokenize(words.slice(0, last + 1), options).some(({ isFlag }) => !isFlag),
  );
}

/** In `linger run go test -v`, the flag belongs to `go test`. */
function withDoubleDash(command: Command, words: string[]): string[] {
  const at =
    command.registeredArguments[0]?.name() === 'command' ? firstPlainWord(words, command.options) : -1;
  return at < 0 || words[at - 1] === '--' ? words : words.toSpliced(at, 0, '--');
}

function wordsOf(tokens: Token[]): string[] {
  return tokens.flatMap(({ words }) => words);
}

function tokenize(words: readonly string[], options: readonly Option[]): Token[] {
  const tokens: Token[] = [];
  const queue = [...words];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    // A flag may be declared together with a value, as --dry-run=server is.
    const name = options.some(({ long }) => long === word) ? word : (/^(--[^=]*|-.)/.exec(word)?.[0] ?? '');
    const attached = word.slice(name.length);
    const option = options.find(({ long, short }) => long === name || short === name);
    if (word === '--') {
      const plain = queue.splice(0).map((each) => ({ words: [each], isFlag: false }));
      tokens.push({ words: [word], isFlag: true }, ...plain);
    } else if (!option) tokens.push({ words: [word], isFlag: name !== '' });
    else if (attached === '') {
      const value = option.required ? queue.splice(0, 1) : [];
      tokens.push({ words: [word, ...value], isFlag: true, option, value: value[0] });
    } else if (option.required || option.optional) {
      const value = attached.replace(/^=/, '');
      tokens.push({
        words: option.long ? [`${option.long}=${value}`] : [name, value],
        isFlag: true,
        option,
        value,
      });
    } else if (/^[a-z]/i.test(attached)) {
      // Several short flags in one word, such as -Ao=json.
      tokens.push({ words: [name], isFlag: true, option });
      queue.unshift(`-${attached}`);
    } else tokens.push({ words: [word], isFlag: true, option, value: attached.replace(/^=/, '') });
  }
  return tokens;
}

export function normalizeArguments(program: Command, words: readonly string[]): string[] {
  const { command, leading, rest } = readCommandLine(program, words);
  if (!command) return withoutCommand(program, leading, rest);
  // Commander would call -v=6 the unknown option -=6.
  const misused = [...leading, ...rest].find(
    ({ words: [word], option, value }) =>
      !word?.startsWith('--') && option && !option.required && !option.optional && value !== undefined,
  );
  if (misused?.option)
    throw new LingerError(
      'bad-input',
      `${misused.option.flags} does not take "${misused.value ?? ''}". Give it with no value.`,
    );
  return [command.name(), ...wordsOf([...leading, ...rest])];
}

/** Commander answers --help, --version and unknown names. It knows none of the commands' flags here. */
function withoutCommand(program: Command, leading: Token[], rest: Token[]): string[] {
  const words = wordsOf([...leading.filter(({ option }) => !option), ...rest]);
  const [first] = words;
  if (first === 'version') return ['--version'];
  if (first?.includes('/') && !first.startsWith('-'))
    throw new LingerError(
      'bad-input',
      `"${first}" needs a command. Try: ${shellCommand(['linger', 'why', first])}`,
    );
  const option = leading[0]?.option;
  if (first !== undefined || !option) return words;
  const takers = program.commands.filter(({ options }) => options.some(({ long }) => long === option.long));
  const next = option.short === '-v' ? 'For the version, run: linger --version' : 'See: linger --help';
  throw new LingerError(
    'bad-input',
    `There is no command in that line. ${option.flags} goes with: ${takers.map((each) => each.name()).join(', ')}. ${next}`,
  );
}
