// Evaluates a file of an installed package with an accessor added, through which its private variables can be reached.

import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { fileURLToPath } from 'node:url';
import { compileFunction } from 'node:vm';
import { parse } from 'acorn';

const isFunction = (node) => node.type.includes('Function');
const isModuleSyntax = (node) => /^(Import|Export)/.test(node.type);
const childrenOf = (node) => Object.values(node).flatMap((value) => [value].flat().filter((it) => it?.type));

/** The nodes under a node. Functions are among them, and what is inside them only if `deep`. */
function nodesIn(node, deep) {
  return childrenOf(node).flatMap((child) => [child, ...(deep || !isFunction(child) ? nodesIn(child, deep) : [])]);
}

const namesIn = (patterns) =>
  patterns.flatMap((it) =>
    it?.type === 'ObjectPattern'
      ? namesIn(it.properties.map(({ value }) => value))
      : it?.type === 'Identifier'
        ? it.name
        : [],
  );
const statementsOf = (scope) => (scope.type === 'Program' ? scope.body : scope.expression ? [] : scope.body.body);

/** What a program or a function declares for its whole body. */
function declaredIn(scope) {
  const statements = statementsOf(scope).map((statement) => statement.declaration ?? statement);
  const variables = nodesIn(scope, false).filter((node) => node.kind === 'var');
  const declarations = [...statements, ...variables].flatMap((node) => node.declarations ?? [node]);
  return namesIn([...(scope.params ?? []), ...declarations.map((node) => node.id)]);
}

/** The scopes from the program down to the first one that declares the name. */
function scopesDownTo(name, scope) {
  if (name === undefined || declaredIn(scope).includes(name)) return [scope];
  for (const inner of nodesIn(scope, false).filter(isFunction)) {
    const path = scopesDownTo(name, inner);
    if (path) return [scope, ...path];
  }
  return undefined;
}

/** Only what the file assigns gets a setter, because V8 takes every other variable as a constant. */
function accessorText(program, names, replaced) {
  const targets = nodesIn(program, true).map((node) =>
    node.type === 'AssignmentExpression' ? node.left : node.type === 'UpdateExpression' ? node.argument : undefined,
  );
  const assigned = new Set([...namesIn(targets), replaced]);
  const setter = (name) => (assigned.has(name) ? `set ${name}($value) { ${name} = $value; },` : '');
  return `;$expose({ ${[...new Set(names)].map((name) => `get ${name}() { return ${name}; }, ${setter(name)}`).join(' ')} });`;
}

/**
 * The text with spaces in place of `import` and `export`, so that everything else keeps its position. A default export
 * without a name is returned instead, which needs it to be the file's last statement.
 */
function withoutModuleSyntax(text, program) {
  return program.body.filter(isModuleSyntax).reduce((result, { start, end, declaration }) => {
    const kept = declaration?.type.endsWith('Declaration') ? declaration.start : end;
    const blank = result.slice(start, kept).replace(/./g, ' ');
    const filler = declaration?.id === null ? 'return'.padEnd(blank.length) : blank;
    return result.slice(0, start) + filler + result.slice(kept);
  }, text);
}

function parseEither(text) {
  try {
    return parse(text, { ecmaVersion: 'latest', sourceType: 'script' });
  } catch {
    return parse(text, { ecmaVersion: 'latest', sourceType: 'module' });
  }
}

function evaluate(path, { beside, replaced }) {
  const text = readFileSync(path, 'utf8');
  const program = parseEither(text);
  const scopes = scopesDownTo(beside, program);
  if (!scopes) throw new Error(`${path} does not declare ${beside}`);

  const scope = {};
  const expose = (accessors) => Object.defineProperties(scope, Object.getOwnPropertyDescriptors(accessors));
  const require = createRequire(path);
  const module = { exports: {} };
  const given = { module, exports: module.exports, require };
  for (const { source, specifiers } of program.body.filter(({ type }) => type === 'ImportDeclaration')) {
    const { scope: other, byDefault } = evaluate(require.resolve(source.value), {});
    // Polyloom looks the free variables of helpers up in the same captures.
    expose(other);
    for (const { type, local, imported } of specifiers) {
      const whole = type === 'ImportDefaultSpecifier' ? byDefault : other;
      given[local.name] = imported ? other[imported.name] : whole;
    }
  }

  for (const { source } of program.body.filter((node) => node.type === 'ExportNamedDeclaration' && node.source))
    expose(evaluate(require.resolve(source.value), {}).scope);

  const accessor = accessorText(program, [...Object.keys(given), ...scopes.flatMap(declaredIn)], replaced);
  const at = statementsOf(scopes.at(-1)).find(({ directive }) => !directive).start;
  const plain = withoutModuleSyntax(text, program);
  const mode = program.sourceType === 'module' ? "'use strict';" : '';
  const body = mode + plain.slice(0, at) + accessor + plain.slice(at);
  const run = compileFunction(body, ['$expose', ...Object.keys(given)], { filename: path });
  const returned = run.call(module.exports, expose, ...Object.values(given));
  const named = program.body.find(({ type }) => type === 'ExportDefaultDeclaration')?.declaration.id;
  return { scope, exports: module.exports, byDefault: named ? scope[named.name] : returned };
}

/**
 * A new instance of a file. `scope` has its top-level variables, and with `beside` all those that are visible where that
 * name is declared: once the function around it has run, and from its latest run. `replaced` names one more to be
 * assignable. `exports` is that of a CommonJS file, and `byDefault` the function or class that a module exports by
 * default.
 */
export function open({ file, beside, replaced }) {
  return evaluate(fileURLToPath(new URL(`node_modules/${file}`, import.meta.url)), { beside, replaced });
}
