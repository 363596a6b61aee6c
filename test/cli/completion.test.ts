import { spawn, spawnSync } from 'node:child_process';
import { delimiter } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, test } from 'vitest';
import { RULES } from '../../src/rules/list.ts';
import { config, useFiles } from '../kube/configs.ts';
import { linger } from '../lab/cli.ts';
import { lingerOnPath } from '../lab/shell.ts';

const { folder, write, plugin } = useFiles();
const login = plugin([{ token: 'unused' }]);
const CONTEXTS = ['arn:aws:eks:eu:1:cluster/prod', 'my lab', 'odd$(echo run)', 'plain'];
const kubeconfig = write('config', {
  ...config({ server: 'https://127.0.0.1:1' }, login.user),
  contexts: [...CONTEXTS, 'bell\x07'].map((name) => ({
    name,
    context: { cluster: 'one', user: 'one', namespace: 'shop' },
  })),
});
write('second', config({}, {}, 'elsewhere'));
write('suite.linger', '');
const path = lingerOnPath(write) + delimiter + process.env.PATH;

/** Types into a real bash, and returns the words that the line then has. */
async function typeInBash(keys: string): Promise<string[]> {
  const env = { ...process.env, PATH: path, KUBECONFIG: kubeconfig, HISTFILE: '', INPUTRC: '/dev/null' };
  // In a session of its own, an interactive bash cannot take the terminal of the test run.
  const bash = spawn('bash', ['--norc', '-i'], { cwd: folder, env, detached: true });
  bash.stdin.end(`eval "$(linger completion bash)"\nlinger ${keys}\x01printf '<%s>' \n`);
  const [stdout] = await Promise.all([text(bash.stdout), text(bash.stderr)]);
  return [...stdout.matchAll(/<(.*?)>/g)].map(([, word]) => word).slice(1);
}

test.each([
  ['wh\t', ['why']],
  ['-n why sc\t', ['-n', 'why', 'scan']],
  ['why --wa\t', ['why', '--wait']],
  ['why -o m\t', ['why', '-o', 'markdown']],
  ['lint --output=s\t', ['lint', '--output=sarif']],
  ['why -n=\t', ['why', '-n=shop']],
  ['rules controller-do\t', ['rules', 'controller-down']],
  ['--context arn:aws:e\t', ['--context', CONTEXTS[0]]],
  ['why --context=arn:\t', ['why', `--context=${CONTEXTS[0]}`]],
  ['why --context my\t', ['why', '--context', 'my lab']],
  ['why --context my\\ l\t', ['why', '--context', 'my lab']],
  ["why --context 'my\t", ['why', '--context', 'my lab']],
  ['why --context="my\t', ['why', '--context=my lab']],
  ['why --context "od\t"', ['why', '--context', 'od']],
  ['why --context od\t', ['why', '--context', 'odd$(echo run)']],
  ['why --kubeconfig "second" --context \t', ['why', '--kubeconfig', 'second', '--context', 'elsewhere']],
  ['history su\t', ['history', 'suite.linger']],
  ['lint a su\t', ['lint', 'a', 'suite.linger']],
  ['why --kubeconfig=sec\t', ['why', '--kubeconfig=second']],
  ['why --kubeconfig missing --context p\t', ['why', '--kubeconfig', 'missing', '--context', 'p']],
  ['why --as su\t', ['why', '--as', 'su']],
])('in bash: %j', async (keys, words) => {
  expect(await typeInBash(keys)).toEqual(words);
});

/** Each prints the candidates for a line. In zsh, the two functions stand in for its completion system. */
const OTHER_SHELLS = {
  fish: (line) => ['--no-config', '-c', 'linger completion fish | source; complete -C $argv[1]', line],
  zsh: (line) => [
    '-fc',
    `compdef() {}; _describe() { print -rl -- \${\${(P)2}%%:*} }
    eval "$(linger completion zsh)"; words=(\${=1}); CURRENT=$#words; PREFIX=$words[-1]; _linger`,
    'zsh',
    line,
  ],
};
for (const [shell, argumentsFor] of Object.entries(OTHER_SHELLS))
  test.runIf(spawnSync(shell, ['--version']).status === 0).each([
    ['linger wh', 'why'],
    ['linger why --wa', '--wait'],
    ['linger why --context od', 'odd$(echo run)'],
  ])(`in ${shell}: %s`, (line, word) => {
    const env = { ...process.env, PATH: path, KUBECONFIG: kubeconfig, HOME: folder };
    const { stdout } = spawnSync(shell, argumentsFor(line), { cwd: folder, env, encoding: 'utf8' });
    expect(stdout.match(/^[^\t\n]+/gm)).toEqual([word]);
  });

async function offered(line: string): Promise<string[]> {
  const { stdout } = await linger(['__complete', '--', line], { kubeconfig });
  return stdout.match(/^[^\t\n]+/gm) ?? [];
}

test('it offers every command and flag that the help lists', async () => {
  const help = async (...command: string[]) => (await linger([...command, '--help'])).stdout;
  const commands = (await help()).split('Commands:')[1].match(/(?<=^ {2})[\w-]+/gm) ?? [];
  expect(commands).toContain('why');
  expect(await offered('linger ')).toEqual(commands);
  for (const command of commands.filter((name) => name !== 'help')) {
    const flags = (await help(command)).match(/(?<=^ {2}(-\w, )?)--[\w-]+/gm);
    expect(await offered(`linger ${command} --`)).toEqual(flags);
  }
});

test('it offers every rule, and for --mute only those that can be muted', async () => {
  expect(await offered('linger rules ')).toEqual(RULES.map(({ id }) => id));
  const mutable = await offered('linger scan --mute ');
  expect(mutable).toContain('default-overwrite');
  expect(mutable).not.toContain('crd-instances');
  expect(mutable).not.toContain('yaml-syntax');
});

test('it offers the contexts that can be shown, and starts no login', async () => {
  expect(await offered('linger why --context ')).toEqual(CONTEXTS);
  expect(await offered('linger why --context plain -n ')).toEqual(['shop']);
  expect(await offered('linger why --context plain ')).toEqual([]);
  expect(login.runs()).toEqual([]);
});
