// What the names of the field manager, the finalizer and the catalog entry say about whether a program is the controller.
import { isCustomGroup } from '../../model/objects.ts';
import { matchesPattern } from '../../model/settings.ts';
import { listNames } from '../../text/format.ts';
import { RULED_OUT, type Clue, type Program, type SearchContext } from './clue.ts';
import { isGenericManager, isLocalProcess } from './managers.ts';
import {
  containsName,
  distinctiveWords,
  isSameName,
  isSameProduct,
  mentionsProduct,
  productOf,
} from './names.ts';
import type { ControllerQuery } from './query.ts';
import { customGroupsOf, handsOnRoles, mayWrite } from './role-clues.ts';

const CONTROLLER_NAME = /operator|controller|manager|provisioner/;
/** Other parts of a product, which often share the account, the image or the release of its controller. */
const OTHER_PART =
  /(^|-)(webhooks?|admission|cainjector|metrics|exporter|(api-?)?server|dashboard|ui|proxy)(-|$)/;

export function nameClues(program: Program, search: SearchContext): Clue[] {
  return [
    ...managerClues(program, search),
    ...catalogClues(program, search),
    ...productClues(program, search),
    ...finalizerClues(program, search),
    ...roleInProductClues(program, search),
  ];
}

/** Whether the name alone is a reason to read a workload. */
export function isNameOfInterest(name: string, { managers, hints, domain }: ControllerQuery): boolean {
  return (
    managers.some((manager) => !isGenericManager(manager) && containsName(name, manager)) ||
    managers.some((manager) => isSameName(name, manager)) ||
    (hints.workloads ?? []).some((pattern) => matchesPattern(pattern, name)) ||
    (domain !== undefined && mentionsProduct([name], domain))
  );
}

/** A controller often adds the kind to its own name: `cert-manager-challenges`, `widgetreconciler`. */
function withoutKind(manager: string, { type }: ControllerQuery): string {
  return manager.toLowerCase().replace(type.plural, '').replace(type.kind.toLowerCase(), '');
}

function managerClues(program: Program, search: SearchContext): Clue[] {
  const local = search.managers.find(isLocalProcess);
  if (local && program.workload && search.managers.length === 1 && !program.aliases.includes(local)) {
    const text = `is probably not the field manager "${local}": go run, go test and debuggers give a local process such a name`;
    return [{ weight: -1, doubt: 'weak', text }];
  }
  const distinctive = search.managers.filter((manager) => !isGenericManager(manager));
  const [best] = distinctive
    .map((manager) => managerClue(program, manager, search))
    .sort((a, b) => (b?.weight ?? 0) - (a?.weight ?? 0));
  return best ? [best] : [];
}

function managerClue(program: Program, manager: string, search: SearchContext): Clue | undefined {
  const { name, aliases, description, grantsHere } = program;
  const source = 'field manager';
  const forms = [manager, withoutKind(manager, search)];
  const matches = (each: string): boolean => forms.some((form) => isSameName(each, form));
  if (matches(name))
    return { weight: 6, source, identifies: true, text: `is named like the field manager "${manager}"` };
  const alias = aliases.find(matches);
  if (alias) {
    const identifies =
      grantsHere.some(({ writes }) => writes === 'kind') &&
      !OTHER_PART.test(name) &&
      !otherJobOf(program, search);
    return { weight: 4, source, identifies, text: `runs "${alias}", like the field manager "${manager}"` };
  }
  const words = distinctiveWords(withoutKind(manager, search));
  if (words.length === 0) return undefined;
  const text = `has a name or an image like the field manager "${manager}"`;
  if (words.every((word) => description.some((each) => containsName(each, word))))
    return mayWrite(program) ? { weight: 3, source, text } : { weight: 1, text };
  if (distinctiveWords(name).length > 0 && containsName(manager, name)) return { weight: 1, text };
  // A name such as `acme.io/widgets` is chosen like a finalizer, and says nothing about the binary.
  if (manager.includes('.')) return undefined;
  // If another name writes the status, the kind has two controllers, and its own operator is not the one to look for.
  const weight = search.addedBy === 'second controller' ? -8 : -4;
  return { weight, doubt: 'weak', text: `has nothing in common with the field manager "${manager}"` };
}

function catalogClues({ name, aliases }: Program, { hints: { workloads = [] } }: SearchContext): Clue[] {
  const source = 'catalog';
  const text = 'has the usual name of this controller';
  if (workloads.includes(name)) return [{ weight: 5, source, identifies: true, text }];
  // Helm puts the name of the release in front.
  if (workloads.some((pattern) => matchesPattern(pattern, name) || name.endsWith(`-${pattern}`)))
    return [{ weight: 3, source, text }];
  if (workloads.length === 0 || aliases.some((alias) => workloads.includes(alias))) return [];
  return [{ weight: -3, doubt: 'weak', text: `is not named ${listNames(workloads)}, as is usual` }];
}

/** Whether the program belongs to the product whose domain is in the finalizer. */
function productClues(program: Program, search: SearchContext): Clue[] {
  const { domain, fromOtherProduct, type, addedBy } = search;
  if (domain === undefined)
    return [{ weight: -1, doubt: 'weak', text: 'cannot be matched to a finalizer that has no domain' }];
  const { description } = program;
  const isOurs = (group: string): boolean => isSameProduct(group, domain);
  const [written, reconciled] = [customGroupsOf(program), customGroupsOf(program, 'status')];
  const isNamed = mentionsProduct(description, domain);
  const named = `has "${productOf(domain)}" in its name, images or labels`;
  const isSameVendor = distinctiveWords(domain)
    .filter((word) => !containsName(`${type.group} ${type.kind}`, word) || !fromOtherProduct)
    .some((word) => domain.endsWith(`.${word}`) && description.some((each) => containsName(each, word)));

  if (fromOtherProduct) {
    if (isNamed) return [{ weight: 4, source: 'domain', text: named }];
    const group = (reconciled.length > 0 ? reconciled : written).find(isOurs);
    if (group) return [{ weight: 4, source: 'domain', text: `also manages kinds in ${group}` }];
    const text = `has nothing in common with the domain ${domain}`;
    if (isSameVendor) return [{ weight: 1, doubt: 'weak', text: `is from the vendor of ${domain}` }];
    // An operator may choose any name for its finalizer, but does not remove one that somebody else added.
    const mayBeOwn = isCustomGroup(type.group) && addedBy === 'controller';
    return [{ weight: mayBeOwn ? -1 : RULED_OUT, doubt: 'weak', text }];
  }
  // The product does not tell an operator from a program that it installs with the same permissions.
  const source = handsOnRoles(program) ? undefined : 'domain';
  // A bridge between two products is named for both, and may write the kinds of both.
  if (isNamed) return [{ weight: 2, source: reconciled.every(isOurs) ? source : undefined, text: named }];
  const others = written.filter((group) => !isOurs(group));
  const other = others.find((group) => mentionsProduct(description, group));
  if (other && !isSameVendor) {
    const mayBeBoth = written.some(isOurs);
    const text = `belongs to another product, ${other}`;
    return [mayBeBoth ? { weight: -3, doubt: 'weak', text } : { weight: RULED_OUT, doubt: 'firm', text }];
  }
  if (written.some(isOurs) && reconciled.every(isOurs))
    return [{ weight: 2, source, text: 'manages the kinds of no other product' }];
  return [];
}

/** A finalizer may name one program of a product, as `chains.tekton.dev` and `strimzi.io/topic-operator` do. */
function finalizerClues(program: Program, search: SearchContext): Clue[] {
  const { finalizer, type, domain = '', fromOtherProduct, addedBy } = search;
  if (!finalizer) return [];
  const [prefix = '', path = ''] = finalizer.split('/');
  if (addedBy === 'nobody' && !prefix.includes('.'))
    return [{ weight: -1, doubt: 'weak', text: 'did not add the finalizer, and its name has no domain' }];
  const programName = /-(operator|controller)$/.test(path) ? path : '';
  const subdomain = fromOtherProduct || !prefix.includes(productOf(domain)) ? '' : domain;
  const known = [type.group, type.plural, productOf(domain)].join(' ').replaceAll('-', '');
  const words = [
    ...distinctiveWords(programName).filter((word) => !containsName(`${domain} ${type.kind}`, word)),
    ...distinctiveWords(subdomain).filter((word) => !known.includes(word)),
  ];
  const texts = [...program.description, ...customGroupsOf(program, 'status')];
  const missing = words.find((word) => !texts.some((each) => containsName(each, word)));
  if (missing)
    return [
      {
        weight: programName ? -4 : -2,
        doubt: 'weak',
        text: `has nothing to do with "${missing}" in the finalizer`,
      },
    ];
  const [word] = words;
  return word ? [{ weight: 2, source: 'domain', text: `matches "${word}" in the finalizer` }] : [];
}

/** The `deployer` in `acme-deployer`: a helper of the product, which may share the account and the image of its controller. */
function otherJobOf(
  { name, leases }: Program,
  { type, finalizer, domain = '' }: SearchContext,
): string | undefined {
  if (CONTROLLER_NAME.test(name) || leases.length > 0) return undefined;
  const [, suffix = ''] = domain ? name.split(`${productOf(domain)}-`) : [];
  return distinctiveWords(suffix).find(
    (word) => !containsName(`${finalizer} ${type.kind} ${type.group}`, word),
  );
}

/** Tells the programs of one product apart. */
function roleInProductClues(program: Program, search: SearchContext): Clue[] {
  const { name, leases, workload } = program;
  const { type } = search;
  if (OTHER_PART.test(name))
    return [
      { weight: -3, doubt: 'weak', text: 'is named like a server or a webhook, not like a controller' },
    ];
  const clues: Clue[] = [];
  if (workload && (CONTROLLER_NAME.test(name) || leases.length > 0))
    clues.push({ weight: 1, text: 'is named like a controller, or elects a leader' });
  const job = workload && otherJobOf(program, search);
  if (job) clues.push({ weight: -2, doubt: 'weak', text: `is named for another job, "${job}"` });
  const [subgroup = ''] = type.group.split('.');
  const words = [type.kind, type.plural, ...(subgroup === productOf(type.group) ? [] : [subgroup])];
  const word = words.find((each) => distinctiveWords(each).length > 0 && containsName(name, each));
  if (word && isCustomGroup(type.group)) clues.push({ weight: 2, text: `has "${word}" in its name` });
  return clues;
}
