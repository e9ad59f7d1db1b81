// Turns a failure into text from which it can be reproduced: the seed, and a shrunk program with its inputs.

import { format } from 'prettier';
import { compare, engines } from './compare.js';
import { shrink } from './shrink.js';
import { literal } from './values.js';

function show(value) {
  if (typeof value === 'string') return JSON.stringify(value);
  if (typeof value !== 'object' || value === null) return literal(value);
  if (Array.isArray(value)) return `[${value.map(show).join(', ')}]`;
  if (value instanceof DataView)
    return `new DataView(${show(new Uint8Array(value.buffer, value.byteOffset, value.byteLength))}.buffer)`;
  if (ArrayBuffer.isView(value)) return `${value.constructor.name}.of(${Array.from(value, literal).join(', ')})`;
  return `{ ${Object.entries(value)
    .map(([key, it]) => `${key}: ${typeof it === 'function' ? `${key}Method` : show(it)}`)
    .join(', ')} }`;
}

function showCall({ args, inHeap }) {
  const shown = args.map((arg, i) => {
    if (!ArrayBuffer.isView(arg) || arg instanceof DataView) return show(arg);
    const values = Array.from(arg, literal).join(', ');
    const type = arg.constructor.name;
    const first = args.findIndex((other) => other.buffer === arg.buffer);
    const overlap = first < i ? ` /* a view of argument ${first}, from byte ${arg.byteOffset} */` : '';
    return (inHeap ? `alloc(${type}, [${values}])` : `${type}.of(${values})`) + overlap;
  });
  return `call(${shown.join(', ')});`;
}

export function showProgram({ source, calls }) {
  return format([source, ...calls.map(showCall)].join('\n'), { parser: 'acorn', printWidth: 120 });
}

export async function describeFailure(family, seed, program, failure, allEngines = engines) {
  const failing = { [failure.engine]: allEngines[failure.engine] };
  const smallest = shrink(program, (candidate) => compare(candidate, failing).failure?.kind === failure.kind);
  // A race between threads may not show a second time.
  const { message } = compare(smallest, failing).failure ?? failure;
  return [
    `${failure.kind} from '${failure.engine}' on ${family} seed ${seed}: ${message}`,
    await showProgram(smallest),
    `To repeat: npm run fuzz -- --family ${family} --seed ${seed} --count 1`,
  ].join('\n\n');
}
