// Finds out with V8's sampling profiler how much of a kernel's time is still spent in the package's own JavaScript.

import { Session } from 'node:inspector/promises';

const polyloom = new URL('../../dist/', import.meta.url);
const intervalMicroseconds = 500;
const least = { runs: 3, microseconds: 300_000 };

/** The profiler's clock. */
const microseconds = () => Number(process.hrtime.bigint() / 1000n);

/** Maps each node's id to 'compiled', 'polyloom' or 'package'. A built-in function belongs to its caller. */
function ownersOf(nodes) {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const owners = new Map();
  const visit = ({ id, callFrame: { url, scriptId }, children = [] }, callerOwner) => {
    const isPolyloom = url.startsWith(polyloom.href) || url.startsWith(polyloom.pathname);
    const isBuiltIn = scriptId === '0' || url.startsWith('node:');
    const owner = url.startsWith('wasm:') ? 'compiled' : isPolyloom ? 'polyloom' : isBuiltIn ? callerOwner : 'package';
    owners.set(id, owner);
    for (const child of children) visit(byId.get(child), owner);
  };
  visit(nodes[0], 'package');
  return owners;
}

/**
 * Call it before the code warms up. The profiler does not know loops that V8 optimized earlier, and gives their time to
 * the caller.
 */
export async function startProfiler() {
  const session = new Session();
  session.connect();
  await session.post('Profiler.enable');
  await session.post('Profiler.setSamplingInterval', { interval: intervalMicroseconds });
  await session.post('Profiler.start');
  return session;
}

/**
 * Runs the contender some more and stops the profiler. Returns the fractions of those runs in compiled code, in Polyloom's
 * own JavaScript (checks and copies), and in all else: the package's code, original or rebuilt, and the garbage collector.
 */
export async function finishProfile(session, contender) {
  const runs = [];
  for (let total = 0; runs.length < least.runs || total < least.microseconds;) {
    const duration = 1000 * contender.run();
    const end = microseconds();
    runs.push({ start: end - duration, end });
    total += duration;
  }
  const { nodes, samples, timeDeltas, startTime } = (await session.post('Profiler.stop')).profile;
  session.disconnect();

  const owners = ownersOf(nodes);
  let time = startTime;
  const during = samples.filter((_, at) => {
    time += timeDeltas[at];
    return runs.some(({ start, end }) => start <= time && time <= end);
  });
  if (during.length === 0) throw new Error('the profiler took no sample during the calls');
  const fraction = (owner) => during.filter((id) => owners.get(id) === owner).length / during.length;
  return { compiled: fraction('compiled'), polyloom: fraction('polyloom'), package: fraction('package') };
}
