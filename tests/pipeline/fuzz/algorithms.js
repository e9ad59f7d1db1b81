// Random algorithms, as data: funcs with updates, reductions, tuples and indexes of every sort that has bounds.

const types = ['i32', 'i32', 'u8', 'u16', 'f32'];
const names = ['x', 'y', 'c'];
const literal = (value) => ({ op: 'literal', type: 'i32', value });
const binary = (op, a, b) => ({ op, type: a.type, operands: [a, b] });
const cast = (type, e) => (e.type === type ? e : { op: 'cast', type, operands: [e] });
const clamp = (e, low, high) => binary('max', binary('min', e, literal(high)), literal(low));
const named = (name) => ({ op: 'variable', type: 'i32', name });

class Writer {
  constructor(random) {
    this.random = random;
    this.sources = [{ name: 'src', rank: 2, types: [random.pick(types)] }];
    this.domains = [];
  }

  domain(pure) {
    const { random } = this;
    const name = `r${this.domains.length}`;
    const bounds = Array.from({ length: random.integer(1, 2) }, () => [
      literal(random.integer(-2, 1)),
      random.chance(0.2) ? named('count') : literal(random.integer(1, 5)),
    ]);
    const variables = bounds.map((_, at) => `${name}.${'xy'[at]}`);
    const domain = { name, bounds, variables };
    this.domains.push(domain);
    if (random.chance(0.3)) {
      const other = random.chance(0.3)
        ? cast('i32', this.call(variables, 0))
        : this.index([...variables, ...pure], variables[0], 0);
      const last = named(variables.at(-1));
      domain.where = {
        op: random.pick(['lt', 'le', 'ne', 'ge']),
        type: 'bool',
        operands: [pure.length > 0 && random.chance(0.4) ? binary('add', named(pure[0]), last) : last, other],
      };
    }
    return domain;
  }

  index(variables, usual, depth) {
    const { random } = this;
    const base = named(random.chance(0.85) && usual ? usual : random.pick(variables));
    const small = () => literal(random.integer(-2, 2));
    const reduced = variables.filter((it) => it.includes('.'));
    if (reduced.length > 0 && random.chance(0.5)) return binary('add', base, named(random.pick(reduced)));
    return random.pick([
      ...Array(4).fill(() => base),
      ...Array(5).fill(() => binary('add', base, small())),
      () => binary('add', binary('mul', base, literal(2)), small()),
      () => binary('div', binary('add', base, small()), literal(random.integer(2, 3))),
      () => binary('sub', literal(random.integer(0, 5)), base),
      () => binary('add', base, named(random.pick([...variables, 'shift']))),
      () => binary('mod', base, literal(random.integer(2, 5))),
      () => binary('sub', base, binary('mod', base, literal(random.integer(2, 4)))),
      () => clamp(binary('add', base, small()), 0, random.integer(2, 9)),
      () => cast('i32', binary('mul', cast('f32', base), { op: 'literal', type: 'f32', value: 0.75 })),
      () => (depth > 0 ? clamp(cast('i32', this.call(variables, depth - 1)), -1, 3) : small()),
    ])();
  }

  call(variables, depth) {
    const { random, sources } = this;
    const source = random.chance(0.65) ? sources.at(-1) : random.pick(sources);
    const component = random.integer(0, source.types.length - 1);
    const indexes = names.slice(0, source.rank).map((it) => this.index(variables, variables.includes(it) && it, depth));
    return { op: 'call', type: source.types[component], source: source.name, component, operands: indexes };
  }

  value(type, variables, depth) {
    const { random } = this;
    const part = () => this.value(type, variables, depth - 1);
    if (depth === 0) return cast(type, random.chance(0.85) ? this.call(variables, 1) : named(random.pick(variables)));
    if (random.chance(0.12)) {
      const test = {
        op: 'lt',
        type: 'bool',
        operands: [named(random.pick([...variables, 'shift', 'count'])), literal(random.integer(0, 3))],
      };
      return { op: 'select', type, operands: [test, part(), part()] };
    }
    if (random.chance(0.1) && !variables.some((it) => it.includes('.'))) {
      const domain = this.domain([]);
      const term = binary(
        'add',
        this.value(type, [...variables, ...domain.variables], 0),
        cast(type, named(domain.variables[0])),
      );
      return { op: 'sum', type, domain, operands: [term] };
    }
    return binary(
      random.pick(['add', 'add', 'add', 'sub', 'mul', 'min', 'max', ...(type === 'f32' ? [] : ['div', 'mod'])]),
      part(),
      part(),
    );
  }

  update(func) {
    const { random } = this;
    const own = names.slice(0, func.rank);
    const pure = own.filter(() => random.chance(0.7));
    const domain = pure.length < own.length || random.chance(0.7) ? this.domain(pure) : undefined;
    const variables = [...pure, ...(domain?.variables ?? [])];
    const indexes = own.map((it) => {
      if (pure.includes(it)) return named(it);
      if (random.chance(0.3)) return clamp(cast('i32', this.call(domain.variables, 0)), 0, 6);
      const position = named(random.pick(domain.variables));
      // A wide scatter makes the storage larger than all that is read of it.
      return random.chance(0.15) ? binary('sub', binary('mul', position, literal(40)), literal(39)) : position;
    });
    const values = func.types.map((type, component) => {
      const back = random.chance(0.25);
      const operands = indexes.map((it, at) => (back && !pure.includes(own[at]) ? binary('sub', it, literal(1)) : it));
      const self = { op: 'call', type, source: func.name, component, operands };
      const term = domain
        ? binary('add', this.value(type, variables, 0), cast(type, named(domain.variables[0])))
        : this.value(type, variables, 0);
      return binary(
        random.pick(['add', 'add', 'add', 'max', 'sub']),
        random.chance(0.15) ? binary('add', self, self) : self,
        term,
      );
    });
    return { indexes, values, domain, pure };
  }

  func(isLast) {
    const { random } = this;
    const rank = isLast ? random.integer(2, 3) : random.pick([1, 2, 2, 2, 2, 3]);
    const func = {
      name: `f${this.sources.length}`,
      rank,
      types: Array.from({ length: random.chance(0.1) ? 2 : 1 }, () => random.pick(types)),
    };
    const variables = names.slice(0, rank);
    func.values = func.types.map((type) =>
      binary('add', cast(type, this.call(variables, 1)), this.value(type, variables, random.integer(0, 1))),
    );
    func.updates = Array.from({ length: random.pick([0, 0, 0, 0, 1, 1, 2]) }, () => this.update(func));
    this.sources.push(func);
    return func;
  }
}

export function randomAlgorithm(random) {
  const writer = new Writer(random);
  const count = random.integer(1, 4);
  const funcs = Array.from({ length: count }, (_, at) => writer.func(at === count - 1));
  return { input: writer.sources[0], funcs, domains: writer.domains };
}

function textOf(e) {
  const [a, b] = e.operands?.map(textOf) ?? [];
  const list = () => e.operands.map(textOf).join(', ');
  if (e.op === 'literal') return `${e.type}(${e.value})`;
  if (e.op === 'variable') return e.name;
  if (e.op === 'call') return `pick(${e.source}.at(${list()}), ${e.component})`;
  if (e.op === 'cast') return `${e.type}(${a})`;
  if (e.op === 'sum') return `sum(${e.domain.name}, ${a})`;
  return ['min', 'max', 'select'].includes(e.op) ? `${e.op}(${list()})` : `${a}.${e.op}(${b})`;
}

/** Statements that define the funcs, given the library's names and `pick`, which takes a value from a tuple. */
export function sourceOf({ input, funcs, domains }) {
  const lines = [
    `const [x, y, c] = vars('x', 'y', 'c');`,
    `const src = input('src', ${input.types[0]}, 2), shift = param('shift', i32), count = param('count', i32);`,
  ];
  const tuple = (values) => (values.length > 1 ? `[${values.map(textOf).join(', ')}]` : textOf(values[0]));
  const declared = new Set();
  const declare = (text) => {
    for (const { name, bounds, where } of domains) {
      if (!text.includes(`${name}.`) || declared.size === declared.add(name).size) continue;
      lines.push(`const ${name} = rdom([${bounds.map((it) => `[${it.map(textOf).join(', ')}]`).join(', ')}]);`);
      if (where) lines.push(`${name}.where(${textOf(where)});`);
    }
    lines.push(text);
  };
  for (const { name, rank, values, updates } of funcs) {
    declare(`const ${name} = func('${name}', [${names.slice(0, rank).join(', ')}], ${tuple(values)});`);
    for (const [at, update] of updates.entries())
      declare(
        `const ${name}u${at} = ${name}.update([${update.indexes.map(textOf).join(', ')}], ${tuple(update.values)});`,
      );
  }
  return lines.join('\n');
}
