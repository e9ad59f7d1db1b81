// Random programs on what library code keeps its data in: arrays that are swapped, made and pushed to, rows, objects, views and
// strings. They always end, since every loop counts to a small constant.

const numberMakers = {
  whole: (random) => random.integer(-9, 99),
  large: (random) => random.pick([2 ** 31 - 1, -(2 ** 31), 2 ** 31 - 3, 7]),
  unsigned: (random) => random.pick([2 ** 32 - 1, 0, 5]),
  fraction: (random) => random.pick([0.5, -0, NaN, 3, -2.25, 1e10]),
  mixed: (random) => random.pick([1, 2, 3, true, false, null, undefined]),
};

function numbers(random, length) {
  const make = numberMakers[random.pick(['whole', 'whole', 'whole', ...Object.keys(numberMakers)])];
  const list = Array.from({ length }, () => make(random));
  if (random.chance(0.1)) Reflect.deleteProperty(list, random.integer(0, length));
  return list;
}

class StructuredProgram {
  #nameCount = 0;

  constructor(random) {
    this.random = random;
    /** A program uses a few kinds of statement, so that they meet often and one that is refused does not spoil all. */
    this.themes = new Set(
      random.list(2, 3, () =>
        random.pick([
          'swap',
          'grow',
          'make',
          'rows',
          'objects',
          'bytes',
          'literals',
          'calls',
          'strings',
          'recursion',
          'rare',
          'closures',
          'views',
          'fields',
        ]),
      ),
    );
  }

  index(scope) {
    const { random } = this;
    return random.weighted([
      [4, () => random.pick(scope.counters)],
      [2, () => String(random.integer(0, 3))],
      [1, () => `(${random.pick(scope.counters)} + ${random.integer(-1, 3)})`],
      [1, () => `(${this.number(scope, 1)} & 3)`],
    ]);
  }

  themed(choices) {
    return Object.entries(choices).flatMap(([theme, list]) =>
      this.themes.has(theme) ? list.map((it) => [1, it]) : [],
    );
  }

  array(scope) {
    const { random } = this;
    return random.weighted([
      [4, () => random.pick(scope.arrays)],
      ...this.themed({ rows: [() => `rows[${this.index(scope)} & 3]`] }),
    ]);
  }

  place(scope) {
    const { random } = this;
    return random.weighted([
      [1, () => random.pick(['u', 'v'])],
      [2, () => `${this.array(scope)}[${this.index(scope)}]`],
      ...this.themed({
        objects: [
          () => `points[${this.index(scope)} & 3].${random.pick(['x', 'y'])}`,
          () => `point.${random.pick(['x', 'y'])}`,
        ],
        views: [() => `${random.pick(['halves', 'words'].map((it) => `views.${it}`))}[${this.index(scope)} & 3]`],
        fields: [() => `state.${random.pick(['old', 'first', 'second'])}`],
        literals: scope.pairs.map((name) => () => `${name}.${random.pick(['x', 'y'])}`),
      }),
    ]);
  }

  number(scope, depth) {
    const { random } = this;
    const inner = () => this.number(scope, depth - 1);
    if (depth === 0)
      return random.oneOf(
        () => random.pick([...scope.counters, 'u', 'v']),
        () => String(random.integer(0, 9)),
      );
    return random.weighted([
      [4, () => this.place(scope)],
      [4, () => `(${inner()} ${random.pick(['+', '+', '-', '*', '&', '>>>', '/', '<', '==='])} ${inner()})`],
      [1, inner],
      [0.5, () => `${this.array(scope)}.length`],
      ...this.themed({
        swap: [() => `(${random.pick(scope.arrays)} === x)`],
        grow: [() => 'list.pop()', () => `list.${random.pick(['indexOf', 'includes'])}(${inner()})`],
        objects: [() => `(point === points[${this.index(scope)} & 3])`],
        bytes: [
          () => `view.get${random.pick(['Int8', 'Uint16', 'Int32', 'Uint32'])}(${this.index(scope)} & 7, ${inner()})`,
          () =>
            `(text[${this.index(scope)}] ${random.pick(['===', '<', '!='])} ${random.pick(["'b'", 'text.charAt(1)', "''"])})`,
        ],
        strings: [
          () => 'word.length',
          () => `text.indexOf(word.charAt(${this.index(scope)}))`,
          () => `word.charCodeAt(${this.index(scope)})`,
        ],
        recursion: [() => `descend(${inner()} & 3, ${random.pick(scope.arrays)}, ${random.pick(scope.arrays)})`],
        closures: [() => `reader(${this.index(scope)})`, () => `total(${random.pick(scope.arrays)})`],
        calls: [() => `table[${this.index(scope)} & 1](${inner()}, ${random.pick(scope.arrays)})`],
      }),
    ]);
  }

  newArray(scope) {
    const { random } = this;
    const length = () =>
      random.oneOf(
        () => random.integer(0, 6),
        () => `${random.pick(scope.counters)} + 2`,
      );
    return random.oneOf(
      () => `new ${random.pick(['Int16Array', 'Float64Array', 'Array'])}(${length()})`,
      () => `Array(${length()}).fill(${this.number(scope, 1)})`,
      () => `[${random.list(0, 4, () => this.number(scope, 1)).join(', ')}]`,
      () => `${random.pick(scope.arrays)}.slice(${this.index(scope)})`,
    );
  }

  declare(scope, list, value) {
    const name = `made${this.#nameCount++}`;
    scope[list] = [...scope[list], name];
    return `let ${name} = ${value};`;
  }

  statement(scope, depth) {
    const { random } = this;
    const number = () => this.number(scope, 2);
    const row = () => `rows[${this.index(scope)} & 3]`;
    const pair = () => `{ x: ${number()}, y: ${number()} }`;
    return random.weighted([
      [5, () => `${this.place(scope)} ${random.pick(['=', '=', '+='])} ${number()};`],
      [depth, () => `if (${number()}) ${this.block(scope, depth - 1)}`],
      [depth, () => this.loop(scope, depth - 1)],
      [
        0.3,
        () => `if (${number()} === 3) ${random.pick(['break', 'continue', `return ${random.pick(scope.arrays)}`])};`,
      ],
      ...this.themed({
        swap: [
          () => '[x, y] = [y, x];',
          () => `${random.pick(['x', 'y'])} = ${this.array(scope)};`,
          () => `x = ${number()} ? y : a;`,
        ],
        grow: [
          () => `list.push(${random.list(1, 2, number).join(', ')});`,
          () => `list[${this.index(scope)} + list.length] = ${number()};`,
          () => 'list.length >>= 1;',
        ],
        make: [
          () => this.declare(scope, 'arrays', this.newArray(scope)),
          () => this.declare(scope, 'arrays', this.newArray(scope)),
          () =>
            this.hasPushedArray
              ? 'u++;'
              : ((this.hasPushedArray = true),
                `out.push(${random.pick(scope.arrays.filter((it) => it.startsWith('made')).concat(this.newArray(scope)))});`),
          () => `y = ${random.pick(scope.arrays)};`,
        ],
        rows: [
          () => `{ const i = ${this.index(scope)} & 3; [rows[i], rows[0]] = [rows[0], rows[i]]; }`,
          () => `x = ${row()};`,
        ],
        objects: [() => `point = points[${this.index(scope)} & 3];`, () => 'picked.push(point);'],
        bytes: [
          () =>
            `view.set${random.pick(['Uint8', 'Int16', 'Uint32'])}(${this.index(scope)} & 7, ${number()}, ${number()});`,
        ],
        strings: [
          () => `word += ${random.pick(["'ab'", 'text', `String.fromCharCode(${number()}) + '-'`])};`,
          () => `word += text.${random.pick(['slice', 'substring', 'substr'])}(${number()}, ${number()});`,
          () => random.pick(['words.push(word);', "word = '';", 'spare = word;']),
        ],
        rare: [
          () =>
            `if ((${number()} & 3) === 1) { log.push(\`\${${number()}}\`); ${this.statement(scope, 0).replace(/^let .*/s, '')} }`,
          () => `${number()} & 1 && (log.push(\`\${v}\`), v++);`,
        ],
        fields: [() => `${random.pick(scope.arrays)}.sort((p, q) => q - p);`],
        literals: [
          () => this.declare(scope, 'pairs', pair()),
          () =>
            scope.pairs.length > 0
              ? `${random.pick(scope.pairs)} = ${random.oneOf(pair, () => random.pick(scope.pairs))};`
              : 'v++;',
        ],
      }),
    ]);
  }

  block(outer, depth) {
    const scope = { ...outer };
    return `{\n${this.random.list(1, 4, () => this.statement(scope, depth)).join('\n')}\n}`;
  }

  loop(scope, depth) {
    const counter = `i${this.#nameCount++}`;
    const body = this.block({ ...scope, counters: [...scope.counters, counter] }, depth);
    return `for (let ${counter} = 0; ${counter} < ${this.random.pick(['n', 'n', 3, 4])}; ${counter}++) ${body}`;
  }

  source() {
    const scope = { arrays: ['a', 'b', 'x', 'y'], pairs: [], counters: [] };
    const when = (theme, text) => (this.themes.has(theme) ? text : '');
    const descend = `const descend = (depth, p, q) => {
if (depth < 1) return p[0];
const before = q[depth]++;
if (before & 1) u = descend(depth - 1, q, p);
return before + descend(depth - 1, p, q) * p[1];
};`;
    const closures = `const total = (p) => { let sum = 0; for (let i = 0; i < 3; i++) sum += p[i]++; return sum; };
const reader = ((p, shift) => (i) => p[i] + shift + ${this.random.pick(['n', 'n', 'u'])})(b, total(a));`;
    return `function structured(a, b, list, rows, points, view, text, table, n, views, state) {
let u = 0, v = 1, x = a, y = b, point = undefined, word = '', spare = null;
const out = [], picked = [], words = [], log = [];
${when('recursion', descend)}${when('closures', closures)}
${this.loop(scope, 2).replace('{\n', this.themes.has('objects') ? '{\npoint ??= points[0];\n' : '{\n')}
return [u, v, x === a, x, y, word, spare, words, out, log, Object.keys(state), picked.map((it) => points.indexOf(it))];
}`;
  }
}

export function structuredProgram(random) {
  const kinds = random.list(3, 3, () => random.pick([Array, Array, Int32Array, Uint8Array, Float32Array]));
  const array = (Type, length) => (Type === Array ? numbers(random, length) : Type.from(numbers(random, length)));
  const inputs = () => {
    const width = () => (random.chance(0.1) ? random.integer(0, 8) : 8);
    const { buffer } = Uint8Array.from({ length: 24 }, () => random.integer(0, 255));
    return [
      array(kinds[0], width()),
      array(kinds[1], width()),
      numbers(random, random.integer(0, 5)),
      random.list(4, 5, () => array(kinds[2], width())),
      numbers(random, 4).map((x) => ({ x, y: random.integer(0, 9) })),
      new DataView(buffer, random.integer(0, 12), 12),
      random.pick(['abc', 'bbabba', '']),
      [(it, list) => it + list[1], (it, list) => (list[0] = it)],
      random.integer(0, 6),
      { halves: new Int16Array(buffer, 2 * random.integer(0, 4)), words: new Uint32Array(buffer) },
      { old: random.integer(0, 9) },
    ];
  };
  return { source: new StructuredProgram(random).source(), inputs, callCount: 3 };
}
