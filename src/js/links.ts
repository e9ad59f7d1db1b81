/**
 * What the plugin found out about a kernel at build time: its text as it was written, that of its helpers, and accessors
 * for their free variables. The texts hold for one kernel, since each has its own names for the variables.
 */

/** A function's text without types, and where that starts in its file. */
export type LinkedText = readonly [line: number, column: number, text: string];

export interface Link {
  readonly file: string;
  readonly source: LinkedText;
  readonly variables: Readonly<Record<string, readonly [get: () => unknown, set?: (value: unknown) => void]>>;
  /** By the name of the variable that holds each. */
  readonly helpers: Readonly<Record<string, LinkedText>>;
}

export interface Linked {
  readonly file: string;
  readonly texts: WeakMap<object, string>;
  /** The names that the plugin gave, which mean nothing in a function that it has not seen. */
  readonly names: ReadonlySet<string>;
  /** The user's own captures, which have the other names. */
  readonly given: object;
}

const links = new WeakMap<object, Linked>();

export const linkOf = (captures: unknown): Linked | undefined => links.get(captures as object);

/** The margin puts each node where it is in the file. No function's own text ends in a line break, so that is the mark. */
export const placed = ([line, column, text]: LinkedText): string =>
  `${'\n'.repeat(line - 1)}${' '.repeat(column - 1)}${text}\n`;

export const isLinkedText = (text: string): boolean => text.endsWith('\n');

export const hasCapture = (captures: object, name: string): boolean =>
  name in captures && (Object.hasOwn(captures, name) || !(name in Object.prototype));

/** The object that says how a capture is defined. */
export function holderOf(captures: object, name: string): object {
  const link = links.get(captures);
  return link && !link.names.has(name) ? link.given : captures;
}

/** The names of the captures, inherited and hidden ones too. */
export function namesOf(captures: object): string[] {
  const names: string[] = [];
  for (let it: object | null = captures; it && it !== Object.prototype; it = Reflect.getPrototypeOf(it))
    names.push(...Object.getOwnPropertyNames(it));
  return names;
}

/** It reads each variable once. One that does not exist yet is left out, so that whatever names it stays JavaScript. */
export function linkedCaptures(fn: object, { file, source, variables, helpers }: Link, given: object): object {
  const captures = {};
  const linked = { file, texts: new WeakMap<object, string>(), names: new Set<string>(), given };
  for (const name of new Set(namesOf(given))) {
    const set = (value: unknown) => void ((given as Record<string, unknown>)[name] = value);
    Object.defineProperty(captures, name, { get: (): unknown => Reflect.get(given, name), set });
  }
  for (const [name, [get, set]] of Object.entries(variables)) {
    let value: unknown;
    try {
      value = get();
    } catch {
      continue;
    }
    const isGiven = Object.hasOwn(captures, name);
    const isSame = !isGiven || Reflect.get(given, name) === value;
    if (isSame && typeof value === 'function' && Object.hasOwn(helpers, name))
      linked.texts.set(value, placed(helpers[name]));
    if (isGiven) continue;
    Object.defineProperty(captures, name, { get, set });
    linked.names.add(name);
  }
  linked.texts.set(fn, placed(source));
  links.set(captures, linked);
  return captures;
}

/** For a copy of the captures that has the same functions. */
export function copyLink(captures: object, copy: object): void {
  const link = links.get(captures);
  if (link) links.set(copy, { ...link, given: copy });
}
