/** Prints a kernel as HLSL, with the entry point `main`. Each register has the number of its binding in `layout.ts`. */

import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import { lowerKernel } from './lower.ts';
import { Printer, type Dialect } from './printer.ts';
import type { Memory } from './shader.ts';

const atomics = { add: 'Add', and: 'And', or: 'Or', xor: 'Xor', umin: 'Min', umax: 'Max' };

const hlsl: Dialect = {
  types: { word: 'uint', signed: 'int', float: 'float' },
  constant: (name, type, value) => `${type} ${name} = ${value}`,
  variable: (name, type, value) => `${type} ${name} = ${value}`,
  uniform: (name) => name,
  select: (condition, yes, no) => `(${condition} ? ${yes} : ${no})`,
  logic: (operator, a, b) => `(${a} ${operator}${operator} ${b})`,
  reinterpret: (type, value) => `as${type}(${value})`,
  leadingZeros: (value) => `(31u - uint(firstbithigh(${value})))`,
  load: (element) => element,
  store: (element, value) => `${element} = ${value}`,
  atomic: (operation, element, value) => `Interlocked${atomics[operation]}(${element}, ${value})`,
  exchange: (element, variable, value) => [
    'uint found;',
    `InterlockedCompareExchange(${element}, ${variable}, ${value}, found);`,
    `if (found == ${variable}) { break; }`,
    `${variable} = found;`,
  ],
  barrier: (withStorage) => [`${withStorage ? 'All' : 'Group'}MemoryBarrierWithGroupSync();`],
  forever: 'while (true)',
};

export function printHlsl(kernel: GpuKernel): string {
  const shader = lowerKernel(kernel);
  const printer = new Printer(shader, hlsl);
  const declare = ({ buffer, space, binding, length, isWritten }: Memory) => {
    const [name, element] = [printer.nameOf(buffer), printer.typeOf(buffer.element)];
    if (space !== 'storage') return `${space === 'frame' ? '' : 'groupshared '}${element} ${name}[${length}];`;
    if (!isWritten) return `StructuredBuffer<${element}> ${name} : register(t${binding});`;
    return `${shader.sharesStorage ? 'globallycoherent ' : ''}RWStructuredBuffer<${element}> ${name} : register(u${binding});`;
  };
  const within = (space: Memory['space']) => [...shader.memories.values()].filter((it) => it.space === space);
  return [
    'cbuffer Uniforms : register(b0) {',
    ...shader.uniforms.map((it) => `  ${printer.typeOf(it.type)} ${printer.nameOf(it)};`),
    '};',
    '',
    ...[...within('storage'), ...within('workgroup')].map(declare),
    '',
    `[numthreads(${shader.workgroupSize.join(', ')})]`,
    'void main(uint3 group : SV_GroupID, uint3 thread : SV_GroupThreadID) {',
    ...within('frame').map((it) => `  ${declare(it)}`),
    ...printer.print(),
    '}',
    '',
  ].join('\n');
}
