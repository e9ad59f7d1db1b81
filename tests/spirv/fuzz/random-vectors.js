// Random compute shaders on float vectors, matrices and structs, in locals, private variables and buffers of each layout.
// Every number is a small integer, so that no order of operations rounds.

import { Random } from '../../fuzz/random.js';
import { glslang } from '../tools.js';

const laneNames = ['x', 'y', 'z', 'w'];
const typeOf = (lanes) => (lanes === 1 ? 'float' : `vec${lanes}`);
const listOf = (count, make) => Array.from({ length: count }, (_, at) => make(at));

const declarations = `#version 450
struct S { vec4 v; vec4 w[3]; mat4 m; };
layout(binding = 0, std140) uniform Given { ivec4 n; layout(row_major) mat4 byRows; mat4 byColumns; S given[2]; };
layout(binding = 1) buffer Columns { S columns[2]; };
layout(binding = 2, row_major) buffer Rows { S rows[2]; };
layout(binding = 3) buffer Results { vec4 results[]; };
int count = 0;
vec4 g = vec4(1, 2, 3, 4);
S gs;`;

class Writer {
  /** How many functions may be called. */
  callees = 0;

  constructor(random) {
    this.random = random;
  }

  index(length) {
    const { random } = this;
    if (random.chance(0.7)) return random.integer(0, length - 1);
    return `${random.pick(['k', 'n.x', 'n.y', 'n.z'])} % ${length}`;
  }

  struct(isWritten) {
    const arrays = ['locals', 'columns', 'rows', ...(isWritten ? [] : ['given'])];
    return this.random.pick(['s', 'gs', ...arrays.map((name) => `${name}[${this.index(2)}]`)]);
  }

  matrixPlace(isWritten) {
    return this.random.pick(['m', `${this.struct(isWritten)}.m`, ...(isWritten ? [] : ['byRows', 'byColumns'])]);
  }

  vectorPlace(isWritten) {
    return this.random.weighted([
      [2, () => this.random.pick(['a', 'b', 'g'])],
      [1, () => `${this.struct(isWritten)}.v`],
      [1, () => `${this.struct(isWritten)}.w[${this.index(3)}]`],
      [1, () => `${this.matrixPlace(isWritten)}[${this.index(4)}]`],
      [1, () => `list[${this.index(3)}]`],
    ]);
  }

  swizzle(lanes) {
    return listOf(lanes, (at) => (this.random.chance(0.5) ? laneNames[at] : this.random.pick(laneNames)));
  }

  /** One that can be assigned to. */
  distinctLanes(lanes) {
    const left = laneNames.slice();
    return listOf(lanes, () => left.splice(this.random.integer(0, left.length - 1), 1)[0]).join('');
  }

  matrix() {
    const place = this.matrixPlace();
    return this.random.oneOf(
      () => place,
      () => `transpose(${place})`,
      () => `mat4(${listOf(16, (at) => `${place}[${at % 4}][${at >> 2}]`).join()})`,
      () => `mat4(${this.random.integer(0, 2)})`,
      () => `mat4(${listOf(4, () => this.value(4, 0)).join()})`,
    );
  }

  value(lanes, depth) {
    const { random } = this;
    const type = typeOf(lanes);
    const some = (vector) => `${vector}.${this.swizzle(lanes).join('')}`;
    const [u, v] = [this.vectorPlace(), this.vectorPlace()];
    if (depth <= 0)
      return random.chance(0.8) ? some(u) : `${type}(${listOf(lanes, () => random.integer(-1, 3)).join()})`;
    const inner = (count = lanes) => this.value(count, depth - random.integer(1, 2));
    const operator = random.pick(['+', '-', '*']);
    const laneWise = (names, sign) => names.map((lane) => `${u}.${lane} ${sign} ${v}.${lane}`);
    return random.oneOf(
      () => `(${inner()} ${operator} ${inner(random.pick([1, lanes]))})`,
      () => `(${this.value(lanes, 0)} * ${u}.x ${random.pick(['+', '-'])} ${u}.x * ${inner()})`,
      () => some(inner(4)),
      () => (lanes > 1 ? `${type}(${inner(lanes - 1)}, ${inner(1)})` : `dot(${inner(3)}, ${inner(3)})`),
      () => `${type}(${laneWise(this.swizzle(lanes), operator).join()})`,
      () => `${type}(${laneWise(random.chance(0.7) ? laneNames : this.swizzle(4), '*').join(' + ')})`,
      () => some(`(${this.matrix()} * ${this.matrix()} * ${u})`),
      () => some(`(${u} * ${this.matrix()})`),
      () => some(`vec4(mat3(${this.matrix()}) * ${u}.xyz, 1)`),
      () => `(${this.condition()} ? ${inner()} : ${inner()})`,
      () => `max(${inner()}, -(${inner()}))`,
      () => `${type}(${inner(4)}[${this.index(4)}])`,
    );
  }

  condition() {
    return `${this.value(1, 0)} ${this.random.pick(['<', '>=', '==', '!='])} ${this.value(1, 0)}`;
  }

  statement(depth) {
    const { random } = this;
    const lanes = random.integer(1, 4);
    const target = `${this.vectorPlace(true)}.${this.distinctLanes(lanes)}`;
    const block = () => `{\n${random.list(1, 3, () => this.statement(depth - 1)).join('\n')}\n}`;
    const nests = depth > 0 ? 1 : 0;
    return random.weighted([
      [3, () => `${target} = clamp(${this.value(lanes, random.integer(0, 2))}, -5, 5);`],
      [1, () => `${target} = ${this.value(lanes, 0)};`],
      [1, () => `${this.vectorPlace(true)}[${this.index(4)}] = ${this.value(1, 0)};`],
      [1, () => `${this.struct(true)} = ${this.struct()};`],
      [1, () => `${this.matrixPlace(true)} = ${this.matrix()};`],
      [1, () => `list = ${this.struct()}.w;`],
      [1, () => `{ S copy = ${this.struct()}; ${this.statement(0)} results[count++] = copy.w[${this.index(3)}]; }`],
      [2, () => `results[count++] = ${this.value(4, 2)};`],
      [this.callees, () => `f${random.integer(0, this.callees - 1)}(${this.vectorPlace(true)}, gs, k);`],
      [nests, () => `if (${this.condition()}) ${block()}`],
      [nests, () => `if (${this.condition()}) ${block()} else ${block()}`],
      [nests, () => `for (int k = 0; k < ${random.pick(['2', 'n.w % 3'])}; k++) ${block()}`],
      [nests, () => `if (${this.condition()}) { ${this.statement(0)} return; }`],
    ]);
  }

  nextFunction(length) {
    const body = listOf(length, () => this.statement(2)).join('\n');
    return `void f${this.callees++}(inout vec4 a, inout S s, int k) {
      vec4 b = given[0].v, list[3] = given[1].w;
      S locals[2] = given;
      mat4 m = byColumns;
      ${body}
      results[count++] = b + list[1] + m[2];
    }`;
  }
}

/** A job for `runShaders`, with its `env`. From Vulkan 1.2 on, glslang copies between layouts with `OpCopyLogical`. */
export function randomVectorJob(seed) {
  const random = new Random(seed);
  const writer = new Writer(random);
  const source = `${declarations}
    ${[2, 2, 7].map((length) => writer.nextFunction(length)).join('\n')}
    void main() {
      vec4 a = given[1].v;
      S s = gs = given[0];
      f2(a, s, 1);
      results[count] = a + 2 * g + 3 * s.v + gs.w[1];
    }`;
  const env = seed % 2 ? 'vulkan1.1' : 'vulkan1.2';
  const floats = (length) => Float32Array.from({ length }, () => random.integer(-3, 3));
  const given = floats(100);
  new Int32Array(given.buffer).set(listOf(4, () => random.integer(0, 8)));
  const buffers = [
    { data: given, isUniform: true },
    { data: floats(64) },
    { data: floats(64) },
    { data: floats(4096) },
  ];
  return { module: glslang(source, 'comp', ['-Od', '--target-env', env]), env, buffers };
}
