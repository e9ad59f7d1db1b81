/**
 * A helper from another file may use what that file does not export, and the file is never changed. So its private
 * functions, constants and tables are made a second time, where that is certain to give the same.
 */

import type { AnyNode, Identifier } from 'acorn';
import type { Binding } from '../js/scopes.ts';
import { encloses, isFunction, walk } from '../js/syntax.ts';
import { Inference } from './inference.ts';
import type { Module } from './module.ts';
import type { Modules, Origin } from './modules.ts';
import { textWith, type Edit } from './texts.ts';
import type { Transformation } from './transformation.ts';

const pureGlobals = /^(Math|Number|Array|(Ui|I)nt\d+(Clamped)?Array|Float\d+Array|NaN|Infinity|undefined)$/;

const isPrimitive = ({ kind }: { kind: string }) => kind === 'number' || kind === 'boolean';

/** Whether a use of an array only reads an element or the length. */
function onlyReads(module: Module, node: Identifier): boolean {
  const member = module.parents.get(node);
  if (member?.type !== 'MemberExpression' || member.object !== node) return false;
  const parent = module.parents.get(member) as AnyNode;
  const isTarget =
    /Pattern|^Rest|^Update|^For(In|Of)|^Property$|^Tagged/.test(parent.type) ||
    (parent.type === 'AssignmentExpression' && parent.left === member) ||
    (parent.type === 'CallExpression' && parent.callee === member) ||
    (parent.type === 'UnaryExpression' && parent.operator === 'delete');
  return !isTarget && (member.computed || (member.property as Identifier).name === 'length');
}

/** Its value, and the loops that fill it straight after. Undefined if anything else may change it. */
function definitionOf(modules: Modules, { module, binding }: Origin): AnyNode[] | undefined {
  const value = module.fixedValueOf(binding);
  if (!value || !module.isOutermost(binding)) return undefined;
  if (isFunction(value)) return binding.references.every(({ callee, reads }) => callee || !reads) ? [value] : undefined;
  const shape = new Inference(modules).ofBinding(module, binding);
  if (isPrimitive(shape)) return [value];
  const isTable = shape.kind === 'typed' || (shape.kind === 'list' && isPrimitive(shape.item));
  if (!isTable || value.type === 'Identifier' || module.exportOf(binding) !== undefined) return undefined;
  const at = module.statements.findIndex((it) => encloses(it, value));
  const rest = module.statements.slice(at + 1);
  const end = rest.findIndex((it) => it.type !== 'ForStatement');
  const fillers = rest
    .slice(0, end < 0 ? undefined : end)
    .filter((loop) => binding.references.some(({ node }) => encloses(loop, node)));
  // What is declared between the two would see it empty.
  const statement = module.statements[at];
  if (fillers.length > 0 && 'declarations' in statement && statement.declarations.at(-1)?.init !== value)
    return undefined;
  const others = binding.references.filter(({ node, reads }) => reads && !fillers.some((it) => encloses(it, node)));
  return others.every(({ node }) => onlyReads(module, node)) ? [value, ...fillers] : undefined;
}

interface Recipe {
  readonly parts: readonly AnyNode[];
  readonly needs: readonly { readonly node: Identifier; readonly origin: Origin; readonly shorthand: boolean }[];
}

function recipeOf(modules: Modules, origin: Origin): Recipe | undefined {
  const { module } = origin;
  const parts = definitionOf(modules, origin);
  const needs: Recipe['needs'][number][] = [];
  let isPure = true;
  for (const part of parts ?? [])
    walk(part, (node) => {
      if (/^(This|Meta|Import|Await|JSX)/.test(node.type)) isPure = false;
      if (node.type === 'Literal' && node.value === 'random') isPure = false;
      if (node.type !== 'Identifier') return;
      const binding = module.scopes.declaredAs(node);
      if (node.name === 'random' || (binding?.kind === 'free' && !pureGlobals.test(node.name))) isPure = false;
      if (!binding || !module.isOutermost(binding) || binding === origin.binding) return;
      const shorthand = binding.references.some((it) => it.node === node && it.shorthand);
      needs.push({ node, origin: modules.originOf(module, binding), shorthand });
    });
  return parts && isPure ? { parts, needs } : undefined;
}

/** Its shape is only a guess, and an object in it could be changed through another name. */
const flatnessCheck = (name: string) =>
  `if ((typeof ${name} === 'object' ? [...${name}] : [${name}]).some((it) => typeof it === 'object' || typeof it === 'function')) throw 'a private variable holds objects';`;

/** An expression for the copy, which is made at its first use. */
export function copyOf(changes: Transformation, wanted: Origin): string | undefined {
  const recipes = new Map<Binding, Recipe>();
  const isCopyable = (origin: Origin): boolean => {
    if (recipes.has(origin.binding)) return true;
    const recipe = recipeOf(changes.modules, origin);
    if (recipe) recipes.set(origin.binding, recipe);
    // A `var` can be read before it has its value.
    return !!recipe?.needs.every((it) => it.origin.binding.kind !== 'var' && isCopyable(it.origin));
  };
  const needsItself = (binding: Binding): boolean => {
    const needsOf = (it: Binding) => (recipes.get(it) as Recipe).needs.map(({ origin }) => origin.binding);
    const reached = new Set(needsOf(binding));
    for (const it of reached) for (const need of needsOf(it)) reached.add(need);
    return reached.has(binding);
  };
  const hidesGlobal = [...changes.module.scopes.outermost.keys()].some((name) => pureGlobals.test(name));
  if (hidesGlobal || !isCopyable(wanted)) return undefined;
  if ([...recipes].some(([binding, { parts }]) => !isFunction(parts[0]) && needsItself(binding))) return undefined;

  const write = ({ module, binding }: Origin): string => {
    const getter = changes.declare(`copy ${module.file} ${binding.name}`, (name) => {
      const { parts, needs } = recipes.get(binding) as Recipe;
      const edits = needs.map(({ node, origin, shorthand }): Edit => {
        return { start: node.start, end: node.end, text: `${shorthand ? `${node.name}: ` : ''}${write(origin)}` };
      });
      const [value, ...fillers] = parts.map((part) =>
        textWith(
          module,
          part,
          edits.filter((it) => encloses(part, it)),
        ),
      );
      const own = binding.name.replaceAll('*', '$');
      const check = isFunction(parts[0]) ? '' : flatnessCheck(own);
      const made = `(() => { const ${own} = (${value}); ${fillers.join(' ')}; ${check} return ${own}; })()`;
      return `function ${name}() { return (${name}.value ??= ${made}); }`;
    });
    return `${getter}()`;
  };
  return write(wanted);
}
