/** The options of `kernel`, checked and with their defaults filled in. */

import { isDevice } from '../runtime/gpu/handles.ts';
import { show } from './show.ts';
import type { Tracer } from './trace/events.ts';
import { isTuningOption, type TuningOption } from './tuning/tuning.ts';

export interface KernelOptions {
  /** Where it runs. 'native' needs a C compiler, and runs as WebAssembly without one. 'webgpu' offers only `.async`. */
  readonly target?: 'wasm' | 'native' | 'webgpu';
  /** For 'webgpu': the device to use, in place of one that Polyloom asks for. */
  readonly device?: GPUDevice;
  /** The most threads to use. By default, one for each core. Small calls use one. */
  readonly threads?: number;
  /** 'exact' gives JavaScript's result bit for bit. 'fast' allows reordered sums, f32 arithmetic and vector functions. */
  readonly math?: 'exact' | 'fast';
  /** What to do when the code cannot run compiled: say why once and run the original, run it quietly, or throw. */
  readonly fallback?: 'warn' | 'silent' | 'throw';
  /** The function's free variables, by name. They are read at each call, and assigned when the function assigns them. */
  readonly captures?: object;
  /** False keeps the loops in the order in which they are written, which is quicker to compile. */
  readonly polyhedral?: boolean;
  /** What `polyloom tune` wrote: the parsed file, or in Node its path or URL. It changes speed, and no exact result. */
  readonly tuning?: TuningOption;
  /** Times each call, region and loop, for `.profile()`. */
  readonly profile?: boolean;
  /** Is told of each statement, load and store. The function then runs as JavaScript, in its written order. */
  readonly trace?: Tracer;
  /** For a build ahead of time: lists of the parameters' types, as TypeScript spells them. It does nothing at run time. */
  readonly signatures?: readonly (readonly string[])[];
}

type Optional = 'tuning' | 'device' | 'profile' | 'trace';

export type Settings = Required<Omit<KernelOptions, Optional | 'signatures'>> & Pick<KernelOptions, Optional>;

const choices = {
  target: ['wasm', 'native', 'webgpu'],
  math: ['exact', 'fast'],
  fallback: ['warn', 'silent', 'throw'],
} as const;
const names = 'target threads math fallback captures polyhedral tuning device signatures profile trace'.split(' ');

/** What is wrong with these two, which pipelines have too. */
export function whyNotWatchable({
  profile,
  trace,
}: {
  readonly profile?: unknown;
  readonly trace?: unknown;
}): string | undefined {
  if (profile !== undefined && typeof profile !== 'boolean')
    return `profile must be true or false, not ${show(profile)}`;
  return trace === undefined || typeof trace === 'function'
    ? undefined
    : `trace must be a function, not ${show(trace)}`;
}

export function settingsOf(options: unknown = {}): Settings {
  if (typeof options !== 'object' || options === null) {
    throw new TypeError(`kernel: the options must be an object, not ${show(options)}`);
  }
  for (const [name, value] of Object.entries(options)) {
    if (names.includes(name) || value === undefined) continue;
    throw new TypeError(`kernel: there is no option ${show(name)}; the options are ${names.join(', ')}`);
  }
  const {
    target = 'wasm',
    threads = Infinity,
    math = 'exact',
    fallback = 'warn',
    captures = {},
    polyhedral = true,
    tuning,
    device,
    profile,
    trace,
  } = options as KernelOptions;
  const settings = { target, threads, math, fallback, captures, polyhedral, tuning, device, profile, trace };
  const problem = whyNotWatchable(settings);
  if (problem) throw new TypeError(`kernel: ${problem}`);
  for (const name of ['target', 'math', 'fallback'] as const) {
    const allowed: readonly string[] = choices[name];
    if (allowed.includes(settings[name])) continue;
    throw new TypeError(`kernel: ${name} cannot be ${show(settings[name])}; it can be ${allowed.map(show).join(', ')}`);
  }
  if (threads !== Infinity && !(Number.isInteger(threads) && threads >= 1)) {
    throw new TypeError(`kernel: threads must be a whole number from 1 up, not ${show(threads)}`);
  }
  if (typeof captures !== 'object' || captures === null) {
    throw new TypeError(`kernel: captures must be an object such as { gain, table }, not ${show(captures)}`);
  }
  if (typeof polyhedral !== 'boolean')
    throw new TypeError(`kernel: polyhedral must be true or false, not ${show(polyhedral)}`);
  if (tuning !== undefined && !isTuningOption(tuning))
    throw new TypeError(`kernel: tuning must be a parsed tuning file, a path or a URL, not ${show(tuning)}`);
  if (device !== undefined && target !== 'webgpu') throw new TypeError("kernel: device needs the target 'webgpu'");
  if (device !== undefined && !isDevice(device))
    throw new TypeError(`kernel: device must be a GPUDevice, not ${show(device)}`);
  return settings;
}
