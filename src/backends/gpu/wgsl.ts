/** Prints a kernel as WGSL, with the entry point `main` and the bindings of `layout.ts`. */

import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import { lowerKernel } from './lower.ts';
import { Printer, type Dialect } from './printer.ts';
import type { Memory } from './shader.ts';

const atomics = { add: 'Add', and: 'And', or: 'Or', xor: 'Xor', umin: 'Min', umax: 'Max' };

const wgsl: Dialect = {
  types: { word: 'u32', signed: 'i32', float: 'f32' },
  constant: (name, _, value) => `let ${name} = ${value}`,
  variable: (name, _, value) => `var ${name} = ${value}`,
  uniform: (name) => `uniforms.${name}`,
  select: (condition, yes, no) => `select(${no}, ${yes}, ${condition})`,
  logic: (operator, a, b) => `(${a} ${operator} ${b})`,
  reinterpret: (type, value) => `bitcast<${type}>(${value})`,
  leadingZeros: (value) => `countLeadingZeros(${value})`,
  load: (element, { isAtomic }) => (isAtomic ? `atomicLoad(&${element})` : element),
  store: (element, value, { isAtomic }) => (isAtomic ? `atomicStore(&${element}, ${value})` : `${element} = ${value}`),
  atomic: (operation, element, value) => `atomic${atomics[operation]}(&${element}, ${value})`,
  exchange: (element, variable, value) => [
    `let found = atomicCompareExchangeWeak(&${element}, ${variable}, ${value});`,
    'if (found.exchanged) { break; }',
    `${variable} = found.old_value;`,
  ],
  barrier: (withStorage) => [...(withStorage ? ['storageBarrier();'] : []), 'workgroupBarrier();'],
  forever: 'loop',
};

export function printWgsl(kernel: GpuKernel, printed?: Printer['printed']): string {
  const shader = lowerKernel(kernel);
  const printer = new Printer(shader, wgsl);
  printer.printed = printed;
  const declare = ({ buffer, space, binding, length, isWritten, isAtomic }: Memory) => {
    const [name, element] = [printer.nameOf(buffer), isAtomic ? 'atomic<u32>' : printer.typeOf(buffer.element)];
    if (space !== 'storage')
      return `var${space === 'frame' ? '' : '<workgroup>'} ${name}: array<${element}, ${length}>;`;
    return `@group(0) @binding(${binding}) var<storage, ${isWritten ? 'read_write' : 'read'}> ${name}: array<${element}>;`;
  };
  const within = (space: Memory['space']) => [...shader.memories.values()].filter((it) => it.space === space);
  return [
    'struct Uniforms {',
    ...shader.uniforms.map((it) => `  ${printer.nameOf(it)}: ${printer.typeOf(it.type)},`),
    '}',
    '',
    '@group(0) @binding(0) var<uniform> uniforms: Uniforms;',
    ...[...within('storage'), ...within('workgroup')].map(declare),
    '',
    `@compute @workgroup_size(${shader.workgroupSize.join(', ')})`,
    'fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_id) thread: vec3<u32>) {',
    // An automatic layout has only the bindings that the entry point names.
    `  ${['uniforms', ...within('storage').map((it) => printer.nameOf(it.buffer))].map((it) => `_ = &${it};`).join(' ')}`,
    ...within('frame').map((it) => `  ${declare(it)}`),
    ...printer.print(),
    '}',
    '',
  ].join('\n');
}
