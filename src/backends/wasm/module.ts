/** Compiles a region's two procedures, in machine types, to the module that src/runtime/program.ts describes. */

import { f64, i32, type Buffer } from '../../core/types.ts';
import { variable } from '../../loops/expressions.ts';
import type { Procedure, Variable } from '../../loops/ir.ts';
import { hoistInvariants } from '../../loops/passes/hoist-invariants.ts';
import { baseBias, lowerAddresses } from './addresses.ts';
import { Code, ModuleBuilder, op, valueTypes } from './encoder.ts';
import { loadOpcode, scalarOpcode } from './opcodes.ts';
import { relieveRegisters } from './register-pressure.ts';
import { FunctionEmitter, type Unit } from './statements.ts';

export interface ModuleSource {
  /** The functions are named after it, for profilers. */
  readonly title?: string;
  /** Both take no parameters, and read what they need from `frame`. */
  readonly plan: Procedure;
  readonly run: Procedure;
  /** The f64 slots that the runtime knows of. */
  readonly frame: Buffer;
  readonly slotCount: number;
  /** The slot in which `plan` leaves its result. */
  readonly planSlot: number;
  /** The slot that holds the address of each other buffer. */
  readonly addressSlots: ReadonlyMap<Buffer, number>;
  /** And its length. WebAssembly has margins around its arrays, and needs none. */
  readonly lengthSlots?: ReadonlyMap<Buffer, number>;
  /** Buffers that are stretches of the frame, by their first slot. */
  readonly frameParts: ReadonlyMap<Buffer, number>;
  readonly sharedMemory: boolean;
}

export interface CompiledModule {
  readonly bytes: Uint8Array<ArrayBuffer>;
  readonly frameBytes: number;
  readonly parallel: boolean;
}

const word = valueTypes.i32;
const cacheLine = 64;

export function compileModule(source: ModuleSource, emitted?: Unit['emitted']): CompiledModule {
  const module = new ModuleBuilder();
  const bases = new Map<Buffer, Variable>();
  let frameBytes = source.slotCount * 8;
  const unit: Unit = {
    module,
    emitted,
    tasks: [],
    baseOf: (buffer) => {
      if (!bases.has(buffer)) bases.set(buffer, variable(`${buffer.name}Base`, i32));
      return bases.get(buffer) as Variable;
    },
    reserve: (bytes) => {
      const offset = Math.ceil(frameBytes / cacheLine) * cacheLine;
      frameBytes = offset + bytes;
      return offset;
    },
  };

  const define = (code: Code, { body }: Procedure, addressSlots: ModuleSource['addressSlots']) => {
    const lowered = relieveRegisters(hoistInvariants(lowerAddresses(body, (buffer) => unit.baseOf(buffer))));
    const emitter = new FunctionEmitter(unit, module.define(code, true), lowered);
    const bindBase = (buffer: Buffer, offset: number) => {
      code.constant(i32, offset - baseBias).emit(scalarOpcode('add', i32) ?? 0);
      // V8 would otherwise subtract the bias anew in each access.
      if (addressSlots.has(buffer)) code.throughGlobal(word);
      emitter.bind(unit.baseOf(buffer));
    };
    for (const [buffer, slot] of [[source.frame, 0] as const, ...source.frameParts]) {
      code.get(0);
      bindBase(buffer, slot * 8);
    }
    for (const [buffer, slot] of addressSlots) {
      code
        .get(0)
        .emit(loadOpcode(f64))
        .offset(slot * 8)
        .emit(0xfc, 6, op.wrap);
      bindBase(buffer, 0);
    }
    emitter.emit(lowered);
    return code;
  };

  define(new Code('plan', [word], [valueTypes.f64]), source.plan, new Map())
    .get(0)
    .emit(loadOpcode(f64))
    .offset(source.planSlot * 8);
  define(new Code('run', [word]), source.run, source.addressSlots);
  const dispatch = module.define(new Code('task', [word, word, word, word]), true);
  unit.tasks.forEach((task, id) => {
    dispatch
      .get(0)
      .constant(i32, id)
      .emit(scalarOpcode('eq', i32) ?? 0, op.if, op.noResult);
    dispatch.get(1).get(2).get(3).call(task).emit(op.end);
  });
  return { bytes: module.encode(source.sharedMemory, source.title), frameBytes, parallel: unit.tasks.length > 0 };
}
