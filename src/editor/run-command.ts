// Turns whatever VS Code passes to a command into Linger's own argument.
import { textAt } from '../model/json.ts';
import type { Argument } from './context.ts';
import { VIEW_TITLE_COMMANDS, type CommandId } from './ids.ts';
import { resolveKubernetesNode } from './kubernetes-extension.ts';
import { notify } from './messages.ts';
import type { Services } from './services.ts';

export async function runCommand(
  services: Services,
  id: CommandId,
  run: (argument?: Argument) => unknown,
  args: unknown[],
): Promise<unknown> {
  const [given] = args;
  // A row's menu passes `undefined` when its row no longer exists, whereas the palette passes nothing. The menu in
  // the view's title also passes `undefined` when no row has the focus, so its commands go on to ask what to act on.
  if (args.length > 0 && given === undefined && !VIEW_TITLE_COMMANDS.includes(id))
    return notify(
      'warning',
      'That row has moved or is gone, so nothing was done. Look at the Linger view again.',
    );

  let argument: Argument | undefined;
  if (textAt(given, 'source') !== undefined) argument = given as Argument;
  else if (given) argument = await resolveKubernetesNode(services, given);
  if (!argument) return run();
  // The view may switch to another source while a confirmation is open.
  const hold = services.sources.retain(argument.source);
  try {
    const { source, row, many } = argument;
    if (!many || row === undefined) return await run(argument);
    return await run({ ...argument, objects: await services.engine.treeObjects({ source, id: row }) });
  } finally {
    hold.dispose();
  }
}
