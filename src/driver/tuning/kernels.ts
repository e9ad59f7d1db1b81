/** Applies a tuning to a kernel. It changes only what guides the compiler, and so never what is correct. */

import { tokenizer } from 'acorn';
import { remark, type Remark } from '../../core/diagnostics.ts';
import { sourceOf, type Callable } from '../../js/syntax.ts';
import type { Machine } from '../../loops/machine.ts';
import type { Engine } from '../engine.ts';
import type { Settings } from '../options.ts';
import { digestOf, type Guidance } from './format.ts';
import { Tuning } from './tuning.ts';

/** Comments, spacing and line ends do not count. */
export function kernelFingerprint(fn: Callable, captures?: object): string {
  const text = sourceOf(fn, captures).replaceAll('\r\n', '\n');
  try {
    const tokens = Array.from(tokenizer(text, { ecmaVersion: 'latest' }), ({ start, end }) => text.slice(start, end));
    return digestOf(tokens.join(' '));
  } catch {
    return digestOf(text);
  }
}

function guided(machine: Machine, guidance: Guidance): Machine {
  const { lanes, registers = machine.registers, forkCost = machine.forkCost } = guidance;
  const sizes = [guidance.firstCacheBytes, guidance.secondCacheBytes];
  const caches = machine.caches.map((cache, at) => ({ ...cache, bytes: sizes[at] ?? cache.bytes }));
  return { ...machine, lanes, registers, forkCost, caches };
}

export const describeGuidance = (guidance: Guidance): string =>
  Object.entries(guidance)
    .map(([name, value]) => `${name}: ${JSON.stringify(value)}`)
    .join(', ') || 'the defaults';

export interface Setup {
  readonly settings: Settings;
  readonly engine: Engine;
  readonly remark?: Remark;
}

/** The user's own limits stand. The disk cache is keyed on the machine and the settings, and so on all that changes here. */
export function tunedSetup(fn: Callable, settings: Settings, engine: Engine): Setup {
  if (settings.tuning === undefined) return { settings, engine };
  const tuning = new Tuning(settings.tuning);
  const program = kernelFingerprint(fn, settings.captures);
  tuning.expect(fn.name || 'this kernel', [program], settings);
  const guidance = tuning.entryFor({ program, target: settings.target, math: settings.math })?.guidance;
  if (!guidance) return { settings, engine };
  return {
    settings: {
      ...settings,
      threads: Math.min(settings.threads, guidance.threads ?? Infinity),
      polyhedral: settings.polyhedral && guidance.polyhedral !== false,
    },
    engine: { ...engine, machine: (threads) => guided(engine.machine(threads), guidance) },
    remark: remark('tuned', { line: 1, column: 1 }, `the tuning file chose ${describeGuidance(guidance)}`),
  };
}
