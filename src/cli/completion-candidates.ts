// What may come next on a command line. It reads the commands' definitions and the kubeconfig, and contacts nothing.
import { Argument, type Command, type Option } from 'commander';
import { loadKubeconfig } from '../kube/kubeconfig.ts';
import { RULES } from '../rules/list.ts';
import { printable } from '../text/escape.ts';
import { readCommandLine } from './arguments.ts';
import { isMutable } from './name-checks.ts';

type Candidate = [value: string, description?: string];
type Candidates = Candidate[] | 'files';

/** The answer that the scripts in completion-scripts.ts read. */
export function completionLines(program: Command, line: string): string[] {
  const words = splitLine(line).slice(1);
  const current = words.pop() ?? '';
  const found = candidates(program, words, current);
  if (found === 'files') return [':files\n'];
  return [...new Map(found.map(([value, description = '']) => [value, description]))]
    .filter(([value]) => value.startsWith(current) && printable(value) === value)
    .map(([value, description]) => `${value}\t${printable(description)}\n`);
}

/** The last word is the one being typed, and may be empty. A backslash before a letter stays, as in a Windows path. */
function splitLine(line: string): string[] {
  const words = line.match(/(?:\\.|'[^']*'?|"[^"]*"?|\S)+|(?<=\s)$/g) ?? [];
  return words.map((word) => word.replace(/\\([^\w.])|'([^']*)'?|"([^"]*)"?/g, '$1$2$3'));
}

function candidates(program: Command, words: string[], current: string): Candidates {
  const { command, leading, rest } = readCommandLine(program, words);
  const tokens = [...leading, ...rest];
  const kubeconfig = tokens.findLast(({ option }) => option?.long === '--kubeconfig')?.value;
  const last = (command ? rest : tokens).at(-1);
  if (last?.option?.required && last.value === undefined) return valuesOf(last.option, kubeconfig);

  const help = program.createHelp();
  const options = (command ? [command] : [program, ...program.commands]).flatMap((each) =>
    help.visibleOptions(each),
  );
  const [, flag] = /^(-[^=]+)=/.exec(current) ?? [];
  if (flag) {
    const option = options.find(({ long, short }) => flag === long || flag === short);
    const values = option ? valuesOf(option, kubeconfig) : [];
    return values === 'files'
      ? values
      : values.map(([value, description]) => [`${flag}=${value}`, description]);
  }
  if (current.startsWith('-'))
    return options.map(({ long, flags, description }) => [long ?? flags, description]);
  if (!command)
    return rest.every(({ words: [word] }) => word === 'help')
      ? help.visibleCommands(program).map((each) => [each.name(), help.subcommandDescription(each)])
      : [];
  const { registeredArguments: all } = command;
  const argument = all[rest.filter(({ isFlag }) => !isFlag).length] ?? all.find(({ variadic }) => variadic);
  return argument ? valuesOf(argument, kubeconfig) : [];
}

function valuesOf(slot: Option | Argument, kubeconfig: string | undefined): Candidates {
  if (slot.argChoices) return slot.argChoices.map((choice) => [choice]);
  const name = slot.name();
  if (name === 'context') return loadKubeconfig(kubeconfig).contexts.map((context) => [context.name]);
  if (name === 'namespace') return loadKubeconfig(kubeconfig).contexts.map(({ namespace }) => [namespace]);
  if (name === 'ID' || name === 'mute')
    return RULES.filter((rule) => name === 'ID' || isMutable(rule)).map(({ id, summary }) => [id, summary]);
  return /<(file|path|glob|command)/i.test(slot instanceof Argument ? `<${name}>` : slot.flags)
    ? 'files'
    : [];
}
