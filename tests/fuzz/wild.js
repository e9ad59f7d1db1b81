// Random programs that use every statement form. They always end: only a loop's own header changes its counter.

import { elementTypes, filledArray, scalar, size } from './values.js';
import { condition, effect, expression } from './wild-expressions.js';

const maxLoopDepth = 3;

class WildProgram {
  #nameCount = 0;

  constructor(random, hasCalls) {
    this.random = random;
    this.hasCalls = hasCalls;
  }

  freshName(prefix) {
    return `${prefix}${this.#nameCount++}`;
  }

  /** Besides the names, a scope has `jumps`, the `break` and `continue` statements that are legal in it. */
  statements(outer, depth, low = 1, high = 3) {
    const scope = { ...outer };
    return this.random.list(low, high, () => this.statement(scope, depth)).join('\n');
  }

  block(scope, depth) {
    return `{\n${this.statements(scope, depth)}\n}`;
  }

  statement(scope, depth) {
    const { random } = this;
    const nested = depth > 0 ? 1 : 0;
    const test = () => `if (${condition(random, scope)})`;
    return random.weighted([
      [10, () => `${effect(random, scope, 3)};`],
      [3, () => this.declaration(scope)],
      [2 * nested, () => `${test()} ${this.block(scope, depth - 1)}`],
      [nested, () => `${test()} ${this.block(scope, depth - 1)} else ${this.block(scope, depth - 1)}`],
      [nested, () => this.switchStatement(scope, depth - 1)],
      [0.4 * nested, () => this.labelledBlock(scope, depth - 1)],
      [scope.loopDepth < maxLoopDepth ? 3 * nested : 0, () => this.loop(scope, depth - 1)],
      [scope.jumps.length > 0 ? 2 : 0, () => `${test()} ${random.pick(scope.jumps)}`],
      [0.4, () => `${test()} return${random.chance(0.85) ? ` ${expression(random, scope, 2)}` : ''};`],
      ...(this.hasCalls ? this.callStatements(scope, nested) : []),
    ]);
  }

  callStatements(scope, nested) {
    const { random } = this;
    const rare = () => `if (${expression(random, scope, 1)} === ${random.integer(2, 9)})`;
    return [
      [0.7 * nested, () => this.helper(scope, false)],
      [
        0.5,
        () =>
          `${random.pick(scope.arrays)}.${random.pick(['fill', 'copyWithin'])}(${random.list(1, 3, () => expression(random, scope, 1)).join(', ')});`,
      ],
      [0.4, () => `${rare()} throw ${expression(random, scope, 1)};`],
      [0.3, () => `${rare()} ${random.pick(scope.writable)} = String(${expression(random, scope, 1)}).length;`],
    ];
  }

  /** Declares a function that shares the variables of `outer`. It calls only earlier ones, and its loops are short. */
  helper(outer, isOutermost) {
    const { random } = this;
    const [name, array, x, y] = ['f', 'array', 'x', 'y'].map((prefix) => this.freshName(prefix));
    const scope = {
      ...outer,
      arrays: [...outer.arrays, array, array],
      readable: [...outer.readable, x, x, y],
      writable: [...outer.writable, x, y],
      helpers: outer.helpers.slice(-1).filter(() => random.chance(0.15)),
      jumps: [],
      loopDepth: 2,
    };
    const head = `(${array}, ${x}, ${y}${random.chance(0.5) ? ` = ${expression(random, outer, 1)}` : ''})`;
    const body = () =>
      `{\n${this.statements(scope, Number(random.chance(0.4)), 0, 2)}\nreturn ${expression(random, scope, 2)};\n}`;
    const text = random.weighted([
      [1, () => `const ${name} = ${head} => ${expression(random, scope, 2)};`],
      [1, () => `const ${name} = ${head} => ${body()};`],
      [isOutermost ? 1 : 0, () => `function ${name}${head} ${body()}`],
      [isOutermost ? 1 : 0, () => `var ${name} = function ${head} ${body()};`],
    ]);
    outer.helpers = [...outer.helpers, name];
    return text;
  }

  declaration(scope) {
    const keyword = this.random.pick(['const', 'let', 'var']);
    const name = this.freshName('t');
    const bare = keyword !== 'const' && this.random.chance(0.1);
    const text = bare ? `${keyword} ${name};` : `${keyword} ${name} = ${expression(this.random, scope, 3)};`;
    scope.readable = [...scope.readable, name];
    if (keyword !== 'const') scope.writable = [...scope.writable, name];
    return text;
  }

  labelledBlock(scope, depth) {
    const label = this.freshName('block');
    return `${label}: ${this.block({ ...scope, jumps: [...scope.jumps, `break ${label};`] }, depth)}`;
  }

  switchStatement(scope, depth) {
    const { random } = this;
    const inner = { ...scope, jumps: [...scope.jumps, 'break;'] };
    const labels = random.list(1, 4, (i) => `case ${random.chance(0.85) ? i : expression(random, scope, 1)}:`);
    if (random.chance(0.6)) labels.splice(random.integer(0, labels.length), 0, 'default:');
    const clause = (label) =>
      [label, random.chance(0.85) && this.block(inner, depth), random.chance(0.6) && 'break;'].filter(Boolean);
    const subject = `${expression(random, scope, 2)}${random.pick([' & 3', ' & 3', ' % 4', ''])}`;
    return `switch (${subject}) {\n${labels.flatMap(clause).join('\n')}\n}`;
  }

  /** A count that nothing in the loop changes. Inner loops are short, to bound the whole program's work. */
  count(scope) {
    const { random } = this;
    return random.weighted([
      [scope.loopDepth < 2 ? 4 : 0, () => 'n'],
      [scope.loopDepth < 2 ? 3 : 0, () => `${random.pick(scope.arrays)}.length`],
      [2, () => 'm'],
      [2, () => String(random.integer(0, 9))],
      [scope.counters.length > 0 ? 1 : 0, () => `(${random.pick(scope.counters)} & 7)`],
    ]);
  }

  loop(scope, depth) {
    const { random } = this;
    const i = this.freshName('i');
    const j = this.freshName('j');
    const label = random.chance(0.3) ? this.freshName('loop') : undefined;
    const jumps = [...scope.jumps, 'break;', 'continue;', ...(label ? [`break ${label};`, `continue ${label};`] : [])];
    const inner = { ...scope, jumps, loopDepth: scope.loopDepth + 1 };
    const body = (counters = [i], readable = []) =>
      this.statements(
        { ...inner, counters: [...scope.counters, ...counters], readable: [...scope.readable, ...readable] },
        depth,
        1,
        4,
      );
    const count = this.count(scope);
    const keyword = random.pick(['let', 'let', 'var']);
    const start = random.pick([0, 0, 0, 0, 1, 2, -1]);
    const step = random.pick([`${i}++`, `${i}++`, `++${i}`, `${i} += 2`, `${i} += 3`, `${i} = ${i} + 1`]);
    const mark = label ? `${label}: ` : '';
    const forLoop = (header, counters) => `${mark}for (${keyword} ${header}) {\n${body(counters)}\n}`;
    const after = (initial, loop) => `${keyword} ${i} = ${initial};\n${mark}${loop}`;
    const alsoWhile = () => condition(random, { ...scope, counters: [...scope.counters, i] });

    return random.weighted([
      [8, () => forLoop(`${i} = ${start}; ${i} ${random.pick(['<', '<', '<='])} ${count}; ${step}`)],
      [2, () => forLoop(`${i} = ${count} - 1; ${i} >= 0; ${random.pick([`${i}--`, `${i} -= 2`])}`)],
      [1, () => forLoop(`${i} = 0, ${j} = ${count} - 1; ${i} < ${j}; ${i}++, ${j}--`, [i, j])],
      [1, () => forLoop(`${i} = 1; ${i} < ${count}; ${random.pick([`${i} *= 2`, `${i} <<= 1`, `${i} += 0.5`])}`)],
      [1, () => forLoop(`${i} = 0; ${i} < ${count} && ${alsoWhile()}; ${step}`)],
      [0.5, () => forLoop(`${i} = 0; ${i} !== (${count} & 31); ${i}++`)],
      [
        2,
        () =>
          `${mark}for (${random.pick(['const', keyword])} ${j} of ${random.pick(scope.arrays)}) {\n${body([], [j])}\n}`,
      ],
      [1, () => after(count, `while (${i}-- > 0) {\n${body()}\n}`)],
      [1, () => after(-1, `while (++${i} < ${count}) {\n${body()}\n}`)],
      [2, () => after(0, `do {\n${body()}\n} while (++${i} < ${count});`)],
      [
        1,
        () => after(-1, `${random.pick(['for (;;)', 'while (true)'])} {\nif (++${i} >= ${count}) break;\n${body()}\n}`),
      ],
    ]);
  }

  source() {
    const { random } = this;
    const scope = {
      arrays: ['a', 'b', 'c'],
      readable: ['n', 'm', 'p', 'q', 'u', 'v'],
      writable: ['u', 'u', 'v', 'v', 'q'],
      counters: [],
      helpers: [],
      jumps: [],
      loopDepth: 0,
    };
    if (this.hasCalls) for (const names of [scope.readable, scope.writable]) names.push('state.x', 'state.y');
    const initial = () => random.pick(['0', '0', '1', 'p', '-0', '0.5', 'false', 'a[0]']);
    return [
      'function wild(a, b, c, n, m, p, q) {',
      `${random.pick(['let', 'var'])} u = ${initial()}, v = ${initial()};`,
      ...(this.hasCalls ? ['const state = { x: p, y: 1 };'] : []),
      ...(this.hasCalls ? random.list(1, 2, () => this.helper(scope, true)) : []),
      ...random.list(1, this.hasCalls ? 1 : 2, () => this.loop(scope, random.integer(0, this.hasCalls ? 1 : 3))),
      ...(this.hasCalls ? ['a[0] = state.x + state.y;'] : []),
      random.pick(['return u;', 'return u + v;', 'return [u, v, q];', `return ${expression(random, scope, 2)};`]),
      '}',
    ].join('\n');
  }
}

/** Returns the source of a function, and a function that makes one more list of arguments for it. */
export function wildProgram(random, hasCalls = false) {
  const types = random.list(3, 3, () => random.pick(elementTypes));
  const hasPlainArray = hasCalls && random.chance(0.3);
  const inputs = () => {
    const n = random.chance(0.08) ? -random.integer(1, 5) : size(random, 40);
    // Mostly roomy, so that the fast versions run too and not only the careful ones.
    const shared = Math.max(n, 10) * 3 + 12;
    const roomy = random.chance(0.6);
    const arrays = types.map((Type) => filledArray(random, Type, roomy ? Math.min(shared, 70) : size(random)));
    if (hasPlainArray) arrays[1] = Array.from(arrays[1]);
    return [...arrays, n, random.integer(-1, 9), scalar(random), scalar(random)];
  };
  return { source: new WildProgram(random, hasCalls).source(), inputs };
}

/** The same with helpers, fields, plain arrays, `throw` and calls that cannot be compiled. */
export const callingProgram = (random) => wildProgram(random, true);
