// Imperfect loop nests with no pattern to them, and the loops that are not affine around and before nests.

import { element } from './affine-arrays.js';
import { lines } from './affine-scope.js';

const scalar = (text) => ({ text, Type: Float64Array });

function statement(scope) {
  const { random, scalars } = scope;
  const target = () => (scalars.length > 0 && random.chance(0.3) ? scalar(random.pick(scalars)) : scope.access());
  const assignment = () => scope.update(target());
  return random.weighted([
    [12, assignment],
    [3, () => `if (${scope.condition()}) ${assignment()}`],
    [1, () => `if (${scope.condition()}) ${assignment()}\nelse ${assignment()}`],
    [1.5, () => regroupable(scope, target())],
    [0.5, () => search(scope)],
  ]);
}

/** An update whose steps may run in any order. */
function regroupable(scope, { text }) {
  const value = scope.operand(Int32Array);
  return scope.random.pick([
    `${text} = (${text} + (${value} | 0)) | 0;`,
    `${text} ^= ${value};`,
    `${text} = Math.max(${text}, ${scope.operand()});`,
  ]);
}

/** A loop that is left early, and so stays whole inside a statement. */
function search(scope) {
  return scope.loop(scope.anyRange(), (inner) => [
    `if (${inner.operand()} > 0.3) break;`,
    inner.update(inner.access()),
  ]);
}

/** A value that is loaded before some loops, which use it and write to the array that it came from. */
function heldValue(scope, depth) {
  const { random, arrays } = scope;
  const array = arrays.reachable(scope.counters);
  const at = ({ counters }) => ({ text: element(array, ...arrays.subscripts(array, counters)), Type: array.Type });
  const [name, home, isChanged] = [scope.newName('held'), at(scope).text, random.chance(0.5)];
  const use = (inner) => `${inner.access().text} += ${inner.weight()} * ${name};`;
  const change = (inner) => inner.update(isChanged && random.chance(0.6) ? scalar(name) : at(inner));
  const loops = (outer, left) =>
    left === 0
      ? random.list(1, 3, () => random.pick([use, change])(outer))
      : outer.loop(outer.anyRange(), (inner) => loops(inner, left - 1));
  return [
    `let ${name} = ${home};`,
    random.list(1, 2, () => loops(scope, random.integer(1, Math.min(2, depth)))),
    random.chance(0.5) && `${random.chance(0.7) ? home : at(scope).text} = ${name};`,
  ];
}

/** A scalar that the inner loops sum into, and that is stored after them. */
function accumulation(scope, depth, count) {
  const { random } = scope;
  const sum = scope.newName('sum');
  const inner = scope.with({ scalars: [sum] });
  const add = (innermost) => [`${sum} += ${innermost.value()};`, count > 2 && statement(innermost)];
  const loops = (outer, left) =>
    left === 0 ? add(outer) : outer.loop(outer.anyRange(), (next) => loops(next, left - 1));
  return [
    `let ${sum} = ${random.chance(0.6) ? '0' : scope.operand()};`,
    loops(inner, random.integer(1, Math.min(2, depth))),
    `${scope.access().text} ${random.pick(['=', '=', '+='])} ${scope.weight()} * ${sum};`,
  ];
}

/** A row that one inner loop fills and the next reads, and that every iteration of the loops around them reuses. */
function scratchRow(scope) {
  const { random } = scope;
  const extent = scope.anyExtent();
  const row = scope.arrays.shaped([extent], 0.2);
  const filled = random.chance(0.8) ? { extent } : scope.triangle(extent);
  const fill = (inner, i) => `${element(row, i)} = ${inner.value(row.Type)};`;
  const drain = (inner, i) => {
    const at = random.pick([i, i, `${extent} - 1 - ${i}`]);
    const { text, Type } = inner.access();
    return `${text} ${random.pick(['=', '+='])} ${inner.weight(Type)} * ${element(row, at)};`;
  };
  return [scope.loop(filled, fill), scope.loop({ extent }, drain)];
}

/** Returns a declaration, or nothing, and the scope after it. */
function declaration(scope) {
  const declare = (keyword, prefix, list, value) => {
    const name = scope.newName(prefix);
    return [`${keyword} ${name} = ${value};`, scope.with({ [list]: [name] })];
  };
  return scope.random.weighted([
    [12, () => ['', scope]],
    [3, () => declare('const', 'a', 'constants', scope.operand())],
    [2, () => declare('let', 's', 'scalars', scope.random.chance(0.5) ? '0' : scope.value())],
    [2, () => scope.hoistRow()],
  ]);
}

/** A loop body of about `count` statements, with up to `depth` more levels of loops. */
function body(outer, depth, count) {
  const { random } = outer;
  const [declared, scope] = declaration(outer);
  if (depth === 0) {
    const skip = random.chance(0.04) && `if (${scope.condition()}) continue;`;
    return [declared, skip, Array.from({ length: count }, () => statement(scope))];
  }
  const main = random.integer(1, count);
  const guarded = (code) => (random.chance(0.07) ? lines(`if (${scope.condition()}) {`, code, '}') : code);
  const parts = [
    random.weighted([
      [8, () => guarded(nest(scope, depth, main))],
      [main > 1 ? 3 : 0, () => accumulation(scope, depth, main)],
      [main > 1 ? 3 : 0, () => scratchRow(scope)],
      [main > 1 ? 3 : 0, () => heldValue(scope, depth)],
    ]),
  ];
  for (let left = count - main; left > 0; left--) {
    const part = random.chance(0.5) ? statement(scope) : nest(scope, random.integer(1, depth), 1);
    parts.splice(random.integer(0, parts.length), 0, part);
  }
  return [declared, parts];
}

function nest(scope, depth, count) {
  return scope.loop(scope.anyRange(), (inner) => body(inner, depth - 1, count), 0.22);
}

/** A nest in which nothing but a scratch row need tie the iterations together. */
export function scratchNest(scope) {
  const rows = (outer, left) =>
    left === 0 ? scratchRow(outer) : outer.loop(outer.anyRange(), (inner) => rows(inner, left - 1));
  return rows(scope, scope.random.integer(1, 2));
}

export function freeNest(scope) {
  const depth = Math.min(scope.random.pick([1, 2, 2, 2, 3, 3, 3, 4]), 5 - scope.trips.length);
  return nest(scope, depth, scope.random.pick([1, 2, 2, 3, 3, 4, 5]));
}

/** A loop whose counter has no affine form, around what `inside` writes. */
export function irregularLoop(scope, inside) {
  const { random } = scope;
  const [w, extent] = [scope.newName('w'), scope.anyExtent()];
  const inner = scope.enter({ name: w, extent, low: 0, high: 0 });
  const code = inside(inner);
  const whileLoop = (...end) => lines(`let ${w} = 0;`, `while (${w} < ${extent}) {`, code, end, '}');
  return random.oneOf(
    () => whileLoop(`${w} += ${inner.operand()} > 0 ? 2 : 3;`),
    () => whileLoop(`if (${inner.operand()} > 0.6) break;`, `${w} += 2;`),
    () => lines(`for (let ${w} = 1; ${w} < ${extent}; ${w} *= 2) {`, code, '}'),
    () => lines(`for (let ${w} = 0; ${w} * ${w} < ${extent}; ${w}++) {`, code, '}'),
  );
}

/** A loop, and after it what `after` writes with the value at which its counter stopped. */
export function afterLoop(scope, after) {
  const { random } = scope;
  const [last, extent] = [scope.newName('last'), scope.anyExtent()];
  const counter = { name: last, extent, low: 0, high: 0 };
  const inner = scope.enter(counter);
  const step = random.pick([`${last}++`, `${last}++`, `${last} += 2`, `${last} += 3`, `${last} += ${last} + 1`]);
  const test = random.pick([`${last} < ${extent}`, `${last} < ${extent} - 2`, `2 * ${last} < ${extent}`]);
  const exit = random.chance(0.3) && `if (${inner.operand()} > 0.6) break;`;
  const stopped = { ...counter, extent: `2 * ${extent} + 3` };
  const use = (outer) => {
    const range = random.pick([{ from: last }, { to: `Math.min(${extent}, ${last})` }]);
    return outer.loop({ extent, ...range }, (innermost) => body(innermost, random.integer(0, 1), random.integer(1, 2)));
  };
  return lines(
    `let ${last};`,
    `for (${last} = 0; ${test}; ${step}) {`,
    exit,
    statement(inner),
    '}',
    (random.chance(0.6) ? use : after)(scope.with({ counters: [stopped] })),
  );
}
