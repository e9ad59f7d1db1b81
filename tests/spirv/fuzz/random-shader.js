// Seeded random GLSL compute shaders. They always end, do nothing undefined, and keep floats to small whole numbers, so
// that every correct compiler gives the same words.

import { seeded } from '../../ssa/random-function.js';

export const invocations = 4;
/** The words of the output buffer that each invocation has to itself. */
export const slots = 16;
export const inputLength = 32;
export const uniformLength = 28;

const prelude = `#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = ${invocations}) in;
struct Pair { int a; uvec2 b; int c[2]; };
layout(std430, binding = 0) readonly buffer Inputs { int inputs[]; };
layout(std430, binding = 1) buffer Outputs { int outputs[]; };
layout(std140, binding = 2) uniform Uniforms { ivec4 table[4]; ivec4 lanes; uvec2 mask; int k; uint m; ivec4 more; } u;
#define OUT(at) outputs[gl_LocalInvocationIndex * ${slots}u + uint(at)]
`;

const types = ['int', 'int', 'int', 'uint', 'uint', 'bool', 'float', 'ivec4', 'uvec2', 'Pair', 'int[4]', 'ivec4[4]'];
const edgeValues = [0, 0, 1, 1, 2, 3, 4, 7, 8, 31, 64, 65, 255, -1, -2, -64, 2147483647, -2147483647];

/** The variables in sight, and which jumps are allowed. */
const outermost = { variables: [], depth: 0, loops: 0, canBreak: false, canContinue: false, result: 'void' };

class Writer {
  #below;
  #names = 0;
  #helpers = [];
  /** Statements that may still be written, and calls, whose copies multiply when they are inlined. */
  #statementsLeft = 0;
  #callsLeft = 0;

  constructor(seed) {
    this.#below = seeded(seed);
  }

  #chance = (share) => this.#below(100) < 100 * share;
  #pick = (items) => items[this.#below(items.length)];
  #oneOf = (...makers) => this.#pick(makers)();
  #fresh = (stem) => `${stem}${this.#names++}`;

  shader() {
    const scope = { ...outermost, variables: [] };
    const globals = Array.from({ length: this.#below(4) }, () => {
      const [type, name] = [this.#pick(types), this.#fresh('g')];
      scope.variables.push({ type, name });
      return `${type} ${name} = ${this.#literal(type)};`;
    });
    const helpers = Array.from({ length: this.#below(4) }, () => this.#helper(scope));
    [this.#statementsLeft, this.#callsLeft] = [6 + this.#below(20), 4];
    const inner = { ...scope, variables: [...scope.variables] };
    const body = [this.#declare(inner, 'int'), this.#declare(inner), ...this.#statements(inner, 8)];
    const ends = inner.variables.map((it, at) => `OUT(${at % slots}) ^= ${digestOf(it)};`);
    return [prelude, ...globals, ...helpers, `void main() ${braced([...body, ...ends])}\n`].join('\n');
  }

  #helper(outer) {
    const [name, result] = [this.#fresh('f'), this.#pick(['void', 'int', 'bool', ...types])];
    const parameters = Array.from({ length: this.#below(4) }, () => ({
      type: this.#pick(types),
      name: this.#fresh('p'),
      mode: this.#pick(['in', 'in', 'inout', 'out']),
    }));
    const scope = { ...outer, result, loops: 1, variables: [...outer.variables, ...parameters] };
    [this.#statementsLeft, this.#callsLeft] = [2 + this.#below(9), 1];
    const body = [
      ...parameters.filter((it) => it.mode === 'out').map((it) => `${it.name} = ${this.#literal(it.type)};`),
      ...this.#statements(scope, 4),
      this.#return(scope),
    ];
    this.#helpers.push({ name, result, parameters });
    return `${result} ${name}(${parameters.map((it) => `${it.mode} ${it.type} ${it.name}`).join(', ')}) ${braced(body)}`;
  }

  #literal(type) {
    const list = (part, length) => Array.from({ length }, () => this.#literal(part)).join(', ');
    const number = this.#pick(edgeValues);
    return {
      int: () => (number < 0 ? `(${number})` : `${number}`),
      uint: () => `${number >>> 0}u`,
      bool: () => `${number > 2}`,
      float: () => `${number & 7}.0`,
      ivec4: () => `ivec4(${list('int', this.#pick([1, 4]))})`,
      uvec2: () => `uvec2(${list('uint', 2)})`,
      Pair: () => `Pair(${list('int', 1)}, ${list('uvec2', 1)}, int[2](${list('int', 2)}))`,
      'int[4]': () => `int[4](${list('int', 4)})`,
      'ivec4[4]': () => `ivec4[4](${list('ivec4', 4)})`,
    }[type]();
  }

  #index(scope, length, depth) {
    if (depth <= 0 || this.#chance(0.55)) return `${this.#below(length)}`;
    const counters = scope.variables.filter((it) => it.isCounter);
    const value =
      counters.length > 0 && this.#chance(0.7) ? this.#pick(counters).name : this.#value(scope, 'int', depth - 1);
    return `${value} & ${length - 1}`;
  }

  /** A variable or a part of one, if there is any of the type. */
  #place(scope, type, depth, isWritten) {
    const index = (length) => this.#index(scope, length, depth);
    const parts = {
      'ivec4 int': () => (this.#chance(0.7) ? `.${this.#pick('xyzw')}` : `[${index(4)}]`),
      'ivec4 ivec4': () => this.#pick(['', '', '.wzyx', '.yxzw']),
      'uvec2 uint': () => `.${this.#pick('xy')}`,
      'Pair int': () => (this.#chance(0.5) ? '.a' : `.c[${index(2)}]`),
      'Pair uvec2': () => '.b',
      'Pair uint': () => `.b.${this.#pick('xy')}`,
      'int[4] int': () => `[${index(4)}]`,
      'ivec4[4] ivec4': () => `[${index(4)}]`,
      'ivec4[4] int': () => `[${index(4)}].${this.#pick('xyzw')}`,
    };
    const fits = (it) => !(isWritten && it.isCounter) && (it.type === type || parts[`${it.type} ${type}`]);
    const variable = this.#pick(scope.variables.filter(fits));
    return variable && variable.name + (parts[`${variable.type} ${type}`]?.() ?? '');
  }

  /** It has no side effect. */
  #value(scope, type, depth = 2) {
    if (depth > 0 && this.#chance(0.65)) return `(${this.#compound(scope, type, depth - 1)})`;
    return (this.#chance(0.6) && this.#place(scope, type, depth, false)) || this.#leaf(scope, type, depth);
  }

  #leaf(scope, type, depth) {
    const index = (length) => this.#index(scope, length, depth);
    const fromMemory = {
      int: () =>
        this.#pick([
          `inputs[${index(inputLength)}]`,
          `OUT(${index(slots)})`,
          'u.k',
          `u.lanes.${this.#pick('xyzw')}`,
          'int(gl_LocalInvocationID.x)',
        ]),
      uint: () => this.#pick(['u.m', 'u.mask.y', 'gl_LocalInvocationIndex']),
      bool: () => `((inputs[gl_LocalInvocationIndex + ${this.#below(28)}u] & 1) == 0)`,
      ivec4: () => this.#pick(['u.lanes', 'u.more', `u.table[${index(4)}]`]),
      uvec2: () => 'u.mask',
      'ivec4[4]': () => 'u.table',
    }[type];
    return fromMemory && this.#chance(0.65) ? fromMemory() : this.#literal(type);
  }

  #compound(scope, type, depth) {
    const of = (other = type) => this.#value(scope, other, depth);
    const binary = (...operators) => `${of()} ${this.#pick(operators)} ${of()}`;
    const choice = () => `${of('bool')} ? ${of()} : ${of()}`;
    const integer = [
      () => binary('+', '-', '*'),
      () => binary('+', '-', '&', '|', '^'),
      () => `${this.#pick('-~')}${of()}`,
      () => `${this.#pick(['min', 'max'])}(${of()}, ${of()})`,
      () => `${of()} ${this.#pick(['<<', '>>'])} (${this.#index(scope, 32, depth)})`,
      choice,
    ];
    const divisor = (suffix) =>
      this.#chance(0.7) ? `${this.#pick([1, 2, 3, 4, 64])}${suffix}` : `((${of()} & 15${suffix}) + 1${suffix})`;
    const compare = (other) => `${of(other)} ${this.#pick(['<', '<=', '>', '>=', '==', '!='])} ${of(other)}`;
    const makers = {
      int: [
        ...integer,
        () => `${of()} / ${divisor('')}`,
        () => `(${of()} & 1023) % ${divisor('')}`,
        () => `int(${of(this.#pick(['uint', 'bool', 'float']))})`,
        () => `${of('ivec4')}.${this.#pick('xyzw')}`,
      ],
      uint: [...integer, () => `${of()} ${this.#pick('/%')} ${divisor('u')}`, () => `uint(${of('int')})`],
      bool: [
        () => compare('int'),
        () => compare(this.#pick(['int', 'uint', 'float'])),
        () => binary('&&', '||', '&&', '||', '!='),
        () => `!${of()}`,
        () => `${this.#pick(['any', 'all'])}(lessThan(${of('ivec4')}, ${of('ivec4')}))`,
      ],
      float: [
        () => `float(${of('int')} & 15)`,
        () => `clamp(${binary('+', '-', '*')}, -99.0, 99.0)`,
        () => `-${of()}`,
        choice,
      ],
      ivec4: [
        ...integer,
        () => `ivec4(${of('int')}, ${of('int')}, ${of()}.${this.#pick(['xy', 'zw', 'wx'])})`,
        () => `${of()}.${Array.from({ length: 4 }, () => this.#pick('xyzw')).join('')}`,
        () => `${of()} * ${of('int')}`,
        () => {
          const [a, b, operator] = [this.#value(scope, type, 0), this.#value(scope, type, 0), this.#pick('+-*^')];
          const lanes = ['x', 'y', 'z', 'w'].map(
            (lane) => `${a}.${lane} ${operator} ${b}.${this.#pick([lane, lane, 'x'])}`,
          );
          return `ivec4(${lanes.with(3, this.#pick([lanes[3], of('int')])).join(', ')})`;
        },
      ],
      uvec2: [...integer, () => `uvec2(${of('uint')}, ${of('uint')})`, () => `uvec2(${of('ivec4')}.yz)`],
      Pair: [choice, () => `Pair(${of('int')}, ${of('uvec2')}, int[2](${of('int')}, ${of('int')}))`],
      'int[4]': [() => `int[4](${of('int')}, ${of('int')}, ${of('int')}, ${of('int')})`],
    };
    return this.#oneOf(...(makers[type] ?? [of]));
  }

  /** Undefined if no helper fits. Its results go to whole variables, each to another. */
  #call(scope, result) {
    const helper = this.#pick(this.#helpers.filter((it) => !result || it.result === result));
    if (!helper || this.#callsLeft <= 0 || scope.loops > 2) return undefined;
    const taken = new Set();
    const values = helper.parameters.map(({ type, mode }) => {
      if (mode === 'in') return this.#value(scope, type, 1);
      const variable = this.#pick(scope.variables.filter((it) => it.type === type && !it.isCounter && !taken.has(it)));
      taken.add(variable);
      return variable?.name;
    });
    if (values.includes(undefined)) return undefined;
    this.#callsLeft--;
    return `${helper.name}(${values.join(', ')})`;
  }

  #condition(scope) {
    if (this.#chance(0.15)) return this.#pick(['true', 'false', '(3 > 4)']);
    const call = this.#chance(0.2) && this.#call(scope, 'bool');
    return call ? `${this.#value(scope, 'bool', 0)} ${this.#pick(['&&', '||'])} ${call}` : this.#value(scope, 'bool');
  }

  #declare(scope, type = this.#pick(types)) {
    const value = (this.#chance(0.4) && this.#call(scope, type)) || this.#value(scope, type);
    const name = this.#fresh('v');
    scope.variables.push({ type, name });
    return `${type} ${name} = ${value};`;
  }

  #assign(scope, type = this.#pick(types)) {
    const place = this.#place(scope, type, 1, true);
    const operator = ['int', 'uint', 'ivec4'].includes(type) ? this.#pick(['=', '=', '+=', '^=']) : '=';
    return place ? `${place} ${operator} ${this.#value(scope, type)};` : this.#output(scope);
  }

  #output(scope) {
    const slot = `OUT(${this.#index(scope, slots, 1)})`;
    return `${slot} = ${this.#chance(0.6) ? `${slot} * 31 + ` : ''}${this.#value(scope, 'int')};`;
  }

  #return(scope) {
    return scope.result === 'void' ? 'return;' : `return ${this.#value(scope, scope.result)};`;
  }

  #jump(scope) {
    const jumps = [
      ...(scope.canBreak ? ['break;', 'break;'] : []),
      ...(scope.canContinue ? ['continue;', 'continue;'] : []),
    ];
    return this.#pick([...jumps, ...(scope.result !== 'void' || this.#chance(0.4) ? [this.#return(scope)] : [''])]);
  }

  #statements(scope, most) {
    const lines = [];
    for (let count = 1 + this.#below(most); count > 0 && this.#statementsLeft-- > 0; count--)
      lines.push(this.#statement(scope));
    return lines;
  }

  #block(outer, changes = {}, jumps = 0.3) {
    const scope = { ...outer, ...changes, depth: outer.depth + 1 };
    scope.variables = [...scope.variables];
    const lines = this.#chance(0.15) ? [] : this.#statements(scope, 3);
    return [...lines, ...(this.#chance(jumps) ? [this.#jump(scope)] : [])];
  }

  #statement(scope) {
    const call = () => `${this.#call(scope) ?? ''};`;
    const simple = [
      () => this.#declare(scope),
      () => this.#assign(scope),
      () => this.#assign(scope, 'int'),
      () => this.#output(scope),
      call,
    ];
    if (scope.depth > 4 || this.#chance(0.5)) return this.#oneOf(...simple);
    const hint = () => this.#pick(['', '', '', '', '[[flatten]] ', '[[dont_flatten]] ']);
    return this.#oneOf(
      () => `${hint()}if (${this.#condition(scope)}) ${braced(this.#block(scope))}`,
      () => `if (${this.#condition(scope)}) ${braced(this.#block(scope))} else ${braced(this.#block(scope))}`,
      () => `if (${this.#condition(scope)}) { ${this.#jump(scope)} }`,
      () => this.#switch(scope),
      () => this.#loop(scope),
      () => this.#loop(scope),
    );
  }

  #switch(scope) {
    const selector = this.#chance(0.25) ? `${this.#below(4)}` : `${this.#value(scope, 'int', 1)} & 3`;
    const labels = ['case 0', 'case 1', 'case 2', 'case 3', 'default'].filter(() => this.#chance(0.6));
    const cases = labels
      .map((label) => [this.#below(100), label])
      .toSorted(([a], [b]) => a - b)
      .map(
        ([, label]) =>
          `${label}: ${braced(this.#block(scope, { canBreak: true }))}${this.#chance(0.6) ? ' break;' : ''}`,
      );
    return `switch (${selector}) ${braced(cases.length > 0 ? cases : ['default: break;'])}`;
  }

  #loop(scope) {
    if (scope.loops > 2) return this.#output(scope);
    const name = this.#fresh('i');
    const bound = this.#chance(0.6) ? `${this.#below(5)}` : `(${this.#value(scope, 'int', 1)} & 3)`;
    const hint = this.#pick(['', '', '[[unroll]] ', '[[unroll]] ', '[[dont_unroll]] ']);
    const variables = [...scope.variables, { type: 'int', name, isCounter: true }];
    const inside = { ...scope, variables, loops: scope.loops + 1, canBreak: true, canContinue: true };
    const body = (...first) => braced([...first, ...this.#block(inside, {}, 0.12)]);
    const also = () => (this.#chance(0.3) ? ` && (${this.#condition(inside)})` : '');
    const step = () => [`${name}++`, this.#chance(0.4) && this.#call(inside)].filter(Boolean).join(', ');
    const counted = () => `${hint}for (int ${name} = 0; ${name} < ${bound}${also()}; ${step()}) ${body()}`;
    const loop = this.#oneOf(
      counted,
      counted,
      () => `${hint}while (${name}++ < ${bound}${also()}) ${body()}`,
      () => `${hint}do ${body()} while (++${name} < ${bound}${also()});`,
      () =>
        `${hint}while (true) ${body(`if (${name}++ >= ${bound}) ${this.#chance(0.8) ? 'break;' : this.#return(inside)}`)}`,
      () => `do ${body()} while (false);`,
    );
    return loop.startsWith(`${hint}for`) ? loop : braced([`int ${name} = 0;`, loop]);
  }
}

const braced = (lines) => `{\n${lines.map((line) => `${line.replaceAll(/^/gm, '  ')}\n`).join('')}}`;

/** An int that depends on some members of the variable and not on others, which leaves dead lanes. */
const digestOf = ({ type, name }) =>
  ({
    ivec4: `${name}.x + 3 * ${name}.z`,
    uvec2: `int(${name}.x + 3u * ${name}.y)`,
    Pair: `${name}.a + 3 * int(${name}.b.y) + 5 * ${name}.c[1]`,
    'int[4]': `${name}[0] + 3 * ${name}[1] + 5 * ${name}[3]`,
    'ivec4[4]': `${name}[1].y + 3 * ${name}[2].w`,
  })[type] ?? `int(${name})`;

export const randomShader = (seed) => new Writer(seed).shader();
