/** The options of `compile`, checked and with their defaults filled in. */

import { isRecord } from '../../js/properties.ts';
import { isDevice } from '../../runtime/gpu/handles.ts';
import { whyNotWatchable, type KernelOptions } from '../options.ts';
import type { Profiler } from '../profile/profiler.ts';
import { show } from '../show.ts';
import type { Tracer } from '../trace/events.ts';
import { isTuningOption, Tuning } from '../tuning/tuning.ts';
import { Misuse } from './misuse.ts';

export interface PipelineOptions extends Pick<KernelOptions, 'target' | 'device' | 'threads' | 'tuning'> {
  /** Times each call and stage, for `.profile()`. */
  readonly profile?: boolean;
  /** Is told of each point, load and store, in the order of the schedule. The pipeline is then interpreted, on one thread. */
  readonly trace?: Tracer;
  /** 'exact' rounds each float operation in the written order. 'fast' allows reordered sums and vector functions. */
  readonly math?: 'exact' | 'fast';
  /** 'auto' schedules the funcs that have no schedule. It is the default when none has one. */
  readonly schedule?: 'manual' | 'auto';
  /** When it cannot run on its target: say so once and run as WebAssembly, do that quietly, or throw. */
  readonly fallback?: KernelOptions['fallback'];
  /** By name, typical extents of inputs and outputs and typical values of params. They never change a result. */
  readonly estimates?: Readonly<Record<string, readonly number[] | number | bigint | boolean>>;
}

type Optional = 'schedule' | 'device' | 'profile' | 'trace';

export type Settings = Required<Omit<PipelineOptions, Optional | 'tuning'>> &
  Pick<PipelineOptions, Optional> & { readonly tuning?: Tuning; readonly profiler?: Profiler };

const choices = {
  target: ['wasm', 'native', 'webgpu'],
  math: ['exact', 'fast'],
  schedule: ['manual', 'auto'],
  fallback: ['warn', 'silent', 'throw'],
} as const;
const names = [
  'target',
  'threads',
  'math',
  'schedule',
  'estimates',
  'fallback',
  'tuning',
  'device',
  'profile',
  'trace',
];

export function checkDevice(subject: string, device: unknown): GPUDevice | undefined {
  if (device === undefined || isDevice(device)) return device;
  throw new Misuse(
    subject,
    `device must be a GPUDevice, not ${show(device)}`,
    'pass what adapter.requestDevice() resolves to',
  );
}

export function settingsOf(options: unknown = {}): Settings {
  if (!isRecord(options)) throw new Misuse('compile', `the options must be an object, not ${show(options)}`);
  const unknown = Object.keys(options).find((name) => !names.includes(name) && options[name] !== undefined);
  if (unknown)
    throw new Misuse('compile', `there is no option ${show(unknown)}`, `the options are ${names.join(', ')}`);
  const {
    target = 'wasm',
    threads = Infinity,
    math = 'exact',
    schedule,
    estimates = {},
    fallback = 'warn',
    tuning,
    profile,
    trace,
  } = options as PipelineOptions;
  const problem = whyNotWatchable(options);
  if (problem) throw new Misuse('compile', problem);
  if (trace && target === 'webgpu')
    throw new Misuse('compile', 'code on a GPU cannot be traced', 'leave out the target');
  const settings = {
    target,
    threads,
    math,
    schedule,
    estimates,
    fallback,
    profile,
    trace,
    device: checkDevice('compile', options.device),
  };
  for (const name of ['target', 'math', 'schedule', 'fallback'] as const) {
    const [value, allowed]: [string | undefined, readonly string[]] = [settings[name], choices[name]];
    if (value === undefined || allowed.includes(value)) continue;
    throw new Misuse('compile', `${name} cannot be ${show(value)}`, `it can be ${allowed.map(show).join(', ')}`);
  }
  if (settings.device && target !== 'webgpu') throw new Misuse('compile', "device needs the target 'webgpu'");
  if (threads !== Infinity && !(Number.isInteger(threads) && threads >= 1))
    throw new Misuse('compile', `threads must be a whole number from 1 up, not ${show(threads)}`);
  if (!isRecord(estimates))
    throw new Misuse('compile', `estimates must be an object such as { out: [1920, 1080] }, not ${show(estimates)}`);
  if (tuning === undefined) return settings;
  if (!isTuningOption(tuning))
    throw new Misuse('compile', `tuning must be a parsed tuning file, a path or a URL, not ${show(tuning)}`);
  return { ...settings, tuning: tuning instanceof Tuning ? tuning : new Tuning(tuning) };
}
