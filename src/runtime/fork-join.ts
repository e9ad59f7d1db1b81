/** The two sides of one parallel loop: the leader's and a helper's. */
import type { Board, Control, Loop } from './control.ts';
import type { Task } from './instance.ts';

/** The number of this thread in the loop whose chunk it is running, or -1. */
let currentThread = -1;

export function workerFailure(reason: string): Error {
  return new Error(`a Polyloom worker failed: ${reason}`);
}

/** A loop inside a chunk stays on its thread, since the outer loop already has the others. */
export function isInsideLoop(): boolean {
  return currentThread >= 0;
}

export function runSerially(run: Task, task: number, closure: number, chunks: number): void {
  const thread = Math.max(currentThread, 0);
  for (let chunk = 0; chunk < chunks; chunk++) run(task, closure, chunk, thread);
}

export function runChunks(board: Board, run: Task, { task, closure, chunks }: Loop, thread: number): void {
  currentThread = thread;
  try {
    for (let chunk; (chunk = board.claim()) < chunks;) run(task, closure, chunk, thread);
  } finally {
    currentThread = -1;
  }
  board.close();
}

/** Returns or throws only when no helper is in the loop any more. */
export function lead(control: Control, board: Board, run: Task, loop: Loop, threads: number): void {
  const seats = Math.min(threads, loop.chunks) - 1;
  board.open(loop, seats);
  try {
    control.wake(seats);
    runChunks(board, run, loop, 0);
  } catch (error) {
    board.cancel();
    throw error;
  } finally {
    board.waitUntilEmpty();
  }
  const failure = board.failure();
  if (failure !== undefined) throw workerFailure(failure);
}
