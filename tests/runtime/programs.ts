/** Small programs in WebAssembly's text format that follow `program.ts`, so that the runtime is tested by itself. */
import loadWabt from 'wabt';
import { type ArrayParameter, arraySlots, type ElementName, type Program } from '../../src/runtime/program.ts';
import { viewTypes } from '../../src/runtime/views.ts';

const wabt = await loadWabt();

/** Every program here takes its arrays first and then its scalars. */
class Frame {
  readonly arrays: ArrayParameter[];
  readonly scalars: number[];

  constructor(arrays: Omit<ArrayParameter, 'position'>[], scalarCount: number) {
    this.arrays = arrays.map((array, position) => ({ ...array, position }));
    this.scalars = Array.from({ length: scalarCount }, (_, index) => arrays.length + index);
  }

  private get = (slot: number) => `(i32.trunc_sat_f64_u (f64.load offset=${8 * slot} (local.get $frame)))`;
  private set = (slot: number, value: string) =>
    `(f64.store offset=${8 * slot} (local.get $frame) (f64.convert_i32_u ${value}))`;
  private slot = (array: number, name: keyof typeof arraySlots) =>
    1 + this.scalars.length + array * arraySlots.count + arraySlots[name];

  threads = () => this.get(0);
  scalar = (index: number) => this.get(1 + index);
  address = (array: number) => this.get(this.slot(array, 'address'));
  length = (array: number) => this.get(this.slot(array, 'length'));
  output = (value: string) => this.set(this.slot(this.arrays.length, 'address'), value);

  touches(array: number, { reads = none, writes = none, dense = int(0) }): string {
    const values = { inStart: reads[0], inEnd: reads[1], outStart: writes[0], outEnd: writes[1], dense };
    return Object.entries(values)
      .map(([name, value]) => this.set(this.slot(array, name as keyof typeof values), value))
      .join('\n');
  }

  program({ plan = '', run = '', task = '' }): Program {
    const text = `(module
      (import "env" "memory" (memory 1 65536 shared))
      (import "env" "parallel" (func $parallel (param i32 i32 i32)))
      (import "env" "allocate" (func $allocate (param i32) (result i32)))
      (import "env" "free" (func $free (param i32)))
      (import "Math" "sin" (func $sin (param f64) (result f64)))
      (func (export "plan") (param $frame i32) (result f64) ${plan} (f64.const 100))
      (func (export "run") (param $frame i32) (local $i i32) ${run})
      (func (export "task") (param $task i32) (param $frame i32) (param $chunk i32) (param $thread i32) (local $i i32)
        ${task}))`;
    return {
      bytes: new Uint8Array(wabt.parseWat('test.wat', text, { threads: true }).toBinary({}).buffer),
      scalars: this.scalars,
      arrays: this.arrays,
      outputCount: 1,
      frameBytes: 8 * (this.slot(this.arrays.length, 'address') + 1),
      parallel: task !== '',
    };
  }
}

const int = (value: number) => `(i32.const ${value})`;
const none = [int(0), int(0)];
const at = (base: string, index: string, size: number) => `(i32.add ${base} (i32.mul ${index} ${int(size)}))`;
const counters = { element: 'i32', plain: false, written: true } as const;

/** `(target, source, start, end, step)`: copies every step-th element. Assumption 0 is that `target` is long enough. */
export function copyProgram(element: ElementName, plain = false): Program {
  const size = viewTypes[element].BYTES_PER_ELEMENT;
  const frame = new Frame(
    [
      { element, plain: false, written: true },
      { element, plain, written: false },
    ],
    3,
  );
  const [start, end, step] = [0, 1, 2].map(frame.scalar);
  const dense = `(i32.eq ${step} ${int(1)})`;
  const [load, store] = {
    1: ['i32.load8_u', 'i32.store8'],
    2: ['i32.load16_u', 'i32.store16'],
    4: ['i32.load', 'i32.store'],
    8: ['i64.load', 'i64.store'],
  }[size]!;
  const place = (array: number) => at(frame.address(array), '(local.get $i)', size);
  return frame.program({
    plan: `(if (i32.gt_u ${end} ${frame.length(0)}) (then (return (f64.const -1))))
      ${frame.touches(0, { reads: [start, `(select ${int(0)} ${end} ${dense})`], writes: [start, end], dense })}
      ${frame.touches(1, { reads: [start, end] })}`,
    run: `(local.set $i ${start})
      (loop $next (if (i32.lt_u (local.get $i) ${end}) (then
        (${store} ${place(0)} (${load} ${place(1)}))
        (local.set $i (i32.add (local.get $i) ${step}))
        (br $next))))
      ${frame.output('(local.get $i)')}`,
  });
}

/** `(visits, rounds)`: runs `rounds` parallel loops in which each chunk adds 1 to its element of an Int32Array. */
export function visitProgram(): Program {
  const frame = new Frame([counters], 1);
  const all = [int(0), frame.length(0)];
  const element = at(frame.address(0), '(local.get $chunk)', 4);
  return frame.program({
    plan: frame.touches(0, { reads: all, writes: all, dense: int(1) }),
    run: `(loop $next (if (i32.lt_u (local.get $i) ${frame.scalar(0)}) (then
        (call $parallel ${int(0)} (local.get $frame) ${frame.length(0)})
        (local.set $i (i32.add (local.get $i) ${int(1)}))
        (br $next))))
      ${frame.output(frame.threads())}`,
    task: `(if (i32.ge_u (local.get $thread) ${frame.threads()}) (then unreachable))
      (drop (i32.atomic.rmw.add ${element} ${int(1)}))`,
  });
}

const meetingActions = {
  nothing: '',
  helperTraps: '(if (local.get $thread) (then unreachable))',
  leaderTraps: '(if (i32.eqz (local.get $thread)) (then unreachable))',
  helperCallsSin: '(if (local.get $thread) (then (drop (call $sin (f64.const 1)))))',
  leaderCallsSin: '(if (i32.eqz (local.get $thread)) (then (drop (call $sin (f64.const 1)))))',
  useScratch: `(local.set $i (call $allocate ${int(1 << 22)}))
    (if (i32.or (i32.eqz (local.get $i)) (i32.load offset=1000 (local.get $i))) (then unreachable))
    (memory.fill (local.get $i) ${int(255)} ${int(1 << 22)})
    (call $free (local.get $i))`,
};

/**
 * `(seen)`: a loop with one chunk per thread, in which each adds 1 to `seen[1 + thread]` and waits for all the others.
 * It ends only if that many threads really run at once. Each then does the action.
 */
export function meetingProgram(action: keyof typeof meetingActions = 'nothing'): Program {
  const frame = new Frame([counters], 0);
  const all = [int(0), frame.length(0)];
  const arrived = frame.address(0);
  return frame.program({
    plan: frame.touches(0, { reads: all, writes: all, dense: int(1) }),
    run: `(call $parallel ${int(0)} (local.get $frame) ${frame.threads()})`,
    task: `(drop (i32.atomic.rmw.add offset=4 ${at(arrived, '(local.get $thread)', 4)} ${int(1)}))
      (drop (i32.atomic.rmw.add ${arrived} ${int(1)}))
      (loop $wait (br_if $wait (i32.lt_u (i32.atomic.load ${arrived}) ${frame.threads()})))
      ${meetingActions[action]}`,
  });
}

/** `(flag)`: runs until another thread sets `flag[0]`, and outputs its value. */
export function waitProgram(): Program {
  const frame = new Frame([{ ...counters, written: false }], 0);
  const flag = `(i32.atomic.load ${frame.address(0)})`;
  return frame.program({
    plan: frame.touches(0, { reads: [int(0), int(1)] }),
    run: `(loop $wait (br_if $wait (i32.eqz ${flag}))) ${frame.output(flag)}`,
  });
}

/** An expression that rebuilds the program in another process or in a browser. */
export function programSource(program: Program): string {
  return `{ ...${JSON.stringify({ ...program, bytes: undefined })}, bytes: new Uint8Array([${program.bytes.join()}]) }`;
}
