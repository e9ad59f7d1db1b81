/** `--profile` and `--timeline`: where the calls that a command has made spent their time. */
import { UsageError } from './failures.ts';
import { writeOutput } from './files.ts';
import type { ModuleOptions } from './user-module.ts';
import type { Workload } from './workload.ts';

export interface ProfileOptions extends ModuleOptions {
  readonly timeline?: string;
}

export function withProfiling<Options extends ProfileOptions>(options: Options): Options {
  if (options.timeline === '-') throw new UsageError('--timeline needs the name of a file');
  return options.timeline === undefined ? options : { ...options, profile: true };
}

export function reportProfile({ kernel }: Workload, { profile: isWanted, timeline }: ProfileOptions): void {
  if (!isWanted) return;
  const profile = kernel.compiled.profile();
  console.log(`\n${String(profile)}\n`);
  if (timeline === undefined) return;
  writeOutput(timeline, new TextEncoder().encode(profile.toTrace()));
  console.log(`wrote ${timeline}`);
}
