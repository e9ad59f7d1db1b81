/** Prints a schedule as a block of TypeScript, to be pasted where the pipeline's inputs and outputs are in scope. */

import type { Pipeline } from '../definitions.ts';
import type { Argument, Schedule, ScheduleCall } from './schedule.ts';

const lineLength = 120;

const reserved = `arguments await break case catch class const continue debugger default delete do else enum eval export
  extends false finally for function funcsOf if implements import in instanceof interface let new null package private
  protected public return static super switch this throw true try typeof undefined var vars void while with yield`;

const quoted = (text: string) => (/^[\w .]*$/.test(text) ? `'${text}'` : JSON.stringify(text));

/** Gives each thing an identifier that is as close to its name as can be. */
function identifiers(): (key: string, name: string) => string {
  const taken = new Set(reserved.split(/\s+/));
  const given = new Map<string, string>();
  return (key, name) => {
    if (given.has(key)) return given.get(key) as string;
    const stem = name
      .replaceAll(/\.(\w)/g, (_, letter: string) => letter.toUpperCase())
      .replaceAll(/[^\w$]+|^(?=\d)/g, '_');
    let identifier = stem;
    for (let count = 2; taken.has(identifier); count++) identifier = `${stem}_${count}`;
    taken.add(identifier);
    given.set(key, identifier);
    return identifier;
  };
}

/** `head`, `items` and `tail` on one line, or else an item on each. */
function wrapped(head: string, items: readonly string[], separator: string, tail: string): string {
  const line = `  ${head}${items.join(separator)}${tail}`;
  if (line.length <= lineLength) return line;
  const lines = [`  ${head}`.trimEnd(), ...items.map((it) => `    ${it}${separator.trimEnd()}`)];
  return separator ? `${lines.join('\n')}\n  ${tail.trimStart()}` : `${lines.join('\n')}${tail}`;
}

export function printSchedule({ outputs, inputs, funcs }: Pipeline, schedule: Schedule): string {
  const identifierOf = identifiers();
  const inScope = new Set([...outputs, ...inputs].map(({ name }) => name));
  for (const name of inScope) identifierOf(`func ${name}`, name);
  const [looked, named] = [new Map<string, string>(), new Map<string, string>()];
  const loops = new Map<string, string[]>();
  const made = new Set(schedule.flatMap((it) => it.as ?? []));

  const func = (name: string) => {
    const identifier = identifierOf(`func ${name}`, name);
    if (!inScope.has(name) && !made.has(name)) looked.set(name, identifier);
    return identifier;
  };
  const stageText = (name: string, stage: number) => (stage === 0 ? func(name) : `${func(name)}.update(${stage - 1})`);
  const argumentText = (it: Argument): string => {
    if (typeof it === 'number') return String(it);
    if (typeof it === 'string') return named.set(it, identifierOf(`var ${it}`, it)).get(it) as string;
    if ('func' in it) return func(it.func);
    const owner = stageText(it.of, it.stage);
    const name = funcs.find((other) => other.name === it.of)?.stages[it.stage].schedule.loops[it.loop].name.name ?? 'v';
    const own = loops.get(owner) ?? [];
    loops.set(owner, own);
    return (own[it.loop] = identifierOf(`loop ${it.loop} ${owner}`, name));
  };

  const chains: ScheduleCall[][] = [];
  for (const step of schedule) {
    const last = chains.at(-1)?.at(-1);
    if (last?.on === step.on && last.stage === step.stage && !last.as) chains.at(-1)?.push(step);
    else chains.push([step]);
  }
  const statements = chains.map((chain) => {
    const { on, stage, as } = chain[chain.length - 1];
    const calls = chain.map(({ method, args }) => `.${method}(${args.map(argumentText).join(', ')})`);
    return wrapped(`${as ? `const ${func(as)} = ` : ''}${stageText(on, stage)}`, calls, '', ';');
  });

  const roots = outputs.map(({ name }) => func(name));
  const fields = Array.from(looked, ([name, it]) => (name === it ? it : `${quoted(name)}: ${it}`));
  const lookup = ` } = funcsOf(${roots.length > 1 ? `[${roots.join(', ')}]` : roots[0]});`;
  const names = ` = vars(${[...named.keys()].map(quoted).join(', ')});`;
  return [
    '{',
    ...(fields.length > 0 ? [wrapped('const { ', fields, ', ', lookup)] : []),
    ...(named.size > 0 ? [`  const [${[...named.values()].join(', ')}]${names}`] : []),
    ...Array.from(loops, ([owner, own]) => `  const [${own.join(', ')}] = ${owner}.loopVars;`),
    ...statements,
    '}',
  ].join('\n');
}
