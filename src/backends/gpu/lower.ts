/** The one lowering of a kernel, from which WGSL, HLSL and SPIR-V are written. */

import { defined, InternalError, nowhere } from '../../core/diagnostics.ts';
import { i32, isBool } from '../../core/types.ts';
import { apply, variable } from '../../loops/expressions.ts';
import type { GpuKernel } from '../../loops/gpu-kernel.ts';
import type { Body, Local, Statement, Variable } from '../../loops/ir.ts';
import { removeDeadCode } from '../../loops/passes/remove-dead-code.ts';
import { mapBodies, readInto, statementsIn } from '../../loops/traversal.ts';
import { toBreaks } from './breaks.ts';
import { Memories } from './memory.ts';
import { prepare } from './prepare.ts';
import type { Shader } from './shader.ts';
import { Values, variableLike } from './values.ts';
import { boolOfWord } from './words.ts';

/** In words. WebGPU promises a function 8,192 bytes of variables. */
const frameLimit = 2048;

function lowerBody(root: Body, values: Values, memories: Memories): void {
  const locals = new Map<Local, Local[]>();
  const localsOf = (local: Local) => defined(locals.get(local), local.name);
  const emit = (...statements: Statement[]) => values.body.push(...statements);
  const visitAll = (body: Body) => {
    body.forEach(visit);
    memories.flush();
  };
  const nested = (body: Body) => values.nested(() => visitAll(body));

  function visit(s: Statement): unknown {
    if ('body' in s || s.kind === 'if' || s.kind === 'exit' || s.kind === 'barrier') memories.flush();
    switch (s.kind) {
      case 'let':
        return values.bind(s.variable, values.of(s.value));
      case 'load':
        return values.bind(s.variable, memories.load(s));
      case 'store':
        return memories.store(s);
      case 'atomic':
        return memories.update(s);
      case 'declare':
        locals.set(s.local, values.partsOf(s.local));
        return emit(...localsOf(s.local).map((local) => ({ ...s, local })));
      case 'read':
        return values.bind(
          s.variable,
          localsOf(s.local).map((local) => readInto(values.body, local, s.location)),
        );
      case 'assign':
        return emit(...values.of(s.value).map((value, at) => ({ ...s, local: localsOf(s.local)[at], value })));
      case 'if':
        return emit({ ...s, condition: values.one(s.condition), then: nested(s.then), otherwise: nested(s.otherwise) });
      case 'for':
        values.bind(s.variable, [s.variable]);
        return emit({ ...s, start: values.one(s.start), end: values.one(s.end), body: nested(s.body) });
      case 'while':
      case 'block':
        return emit(mapBodies(s, nested));
      case 'exit':
      case 'barrier':
        return emit(s);
      case 'random':
        return values.refuse('it draws random numbers');
      case 'allocate':
      case 'free':
      case 'assert':
        throw new InternalError(`a statement of the kind ${s.kind} was left for the back end`);
    }
  }

  visitAll(root);
}

/** Throws `UnsupportedOnGpu` for a type or a size that GPUs lack. */
export function lowerKernel(kernel: GpuKernel): Shader {
  const { parameters, allocations, body } = prepare(kernel);
  const all = statementsIn(body);
  const values = new Values(kernel);
  const memories = new Memories(values, new Set(all.flatMap((s) => (s.kind === 'atomic' ? s.buffer : []))));
  kernel.buffers.forEach(({ buffer, isWritten }, at) =>
    memories.declare(buffer, { space: 'storage', binding: at + 1, length: 0, isWritten }),
  );
  for (const { buffer, storage, length } of allocations) {
    const space = storage === 'workgroup' ? storage : 'frame';
    memories.declare(buffer, { space, binding: 0, length: Math.max(1, length.range.max), isWritten: true });
  }
  const frames = [...memories.all().values()].filter(({ space }) => space === 'frame');
  const words = frames.reduce((sum, { length }) => sum + length, 0);
  if (words > frameLimit) {
    const names = frames.map(({ buffer }) => buffer.name).join(', ');
    values.refuse(`each thread needs ${4 * words} bytes of its own for ${names}, and the limit is ${4 * frameLimit}`);
  }

  const [blocks, threads] = [parameters.slice(0, 3), parameters.slice(3, 6)];
  const groups = ['x', 'y', 'z'].map((axis) => variable(`group_${axis}`, i32));
  const uniforms: Variable[] = ['x', 'y', 'z'].map((axis) => variable(`first_block_${axis}`, i32));
  blocks.forEach((block, at) =>
    values.body.push({
      kind: 'let',
      variable: block,
      value: apply('add', groups[at], uniforms[at]),
      location: nowhere,
    }),
  );
  for (const id of [...blocks, ...threads]) values.bind(id, [id]);
  for (const parameter of parameters.slice(6)) {
    const isFlag = isBool(parameter.type);
    const parts = isFlag ? [variable(parameter.name, i32)] : values.partsOf(parameter).map(variableLike);
    uniforms.push(...parts);
    values.bind(parameter, isFlag ? parts.map(boolOfWord) : parts);
  }
  lowerBody(body, values, memories);
  return {
    workgroupSize: kernel.workgroupSize,
    groups,
    threads,
    uniforms,
    memories: memories.all(),
    sharesStorage: all.some((s) => s.kind === 'barrier') && kernel.buffers.some((it) => it.isRead && it.isWritten),
    body: toBreaks(removeDeadCode(values.body)),
  };
}
