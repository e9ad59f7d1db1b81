/** The `polyloom` command: where its arguments go, and how failures become messages and exit statuses. */
import { InputError, messageOf, UsageError } from './failures.ts';

/** spirv-opt's arguments follow rules of their own, and a build script that runs it often needs it to start quickly. */
async function main([command, ...rest]: string[]): Promise<void> {
  const wantsHelp = command === 'help' && rest[0] === 'spirv-opt';
  const wantsVersion = rest.includes('--version');
  if ((command === 'spirv-opt' && !wantsVersion) || wantsHelp)
    return (await import('./spirv-opt.ts')).spirvOpt(wantsHelp ? ['--help'] : rest);
  const [{ program }, { CommanderError }] = await Promise.all([import('./commands.ts'), import('commander')]);
  await program.parseAsync().catch((error: unknown) => {
    if (error instanceof CommanderError) process.exit(error.exitCode === 0 ? 0 : 2);
    throw error;
  });
}

function fail(error: unknown): never {
  // The reader of a pipe, such as `head`, has seen enough.
  if (error instanceof Error && 'code' in error && error.code === 'EPIPE') process.exit(0);
  const expected = error instanceof InputError || error instanceof UsageError;
  console.error(`polyloom: ${expected ? error.message : messageOf(error)}`);
  process.exit(error instanceof UsageError ? 2 : 1);
}

// The user's module runs in this process, and may also throw from a timer or a promise.
process.on('uncaughtException', fail);
main(process.argv.slice(2)).catch(fail);
