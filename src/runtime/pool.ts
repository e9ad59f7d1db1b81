/** The calling thread's workers, started on demand. `control.ts` describes how they share out a loop. */
import { coreCount, howToGetThreads, startWorker, warn, whyNoBlocking, whyNoWorkers } from '#host';
import type { HostWorker } from '../host/host.ts';
import { boardCount, Control, maximumThreads, slotCount } from './control.ts';
import { isInsideLoop, lead, runSerially, workerFailure } from './fork-join.ts';
import { heap } from './heap.ts';
import type { Task } from './instance.ts';
import type { Message, Reply } from './messages.ts';

/** A module as workers know it. They drop it when this object is collected. */
export interface SharedModule {
  readonly id: number;
  readonly module: WebAssembly.Module;
}

interface Member {
  readonly slot: number;
  readonly worker: HostWorker;
  readonly modules: Set<number>;
  sent: number;
  job?: Job;
}

interface Job {
  readonly module: SharedModule;
  readonly frame: number;
  readonly threads: number;
  readonly resolve: (ran: boolean) => void;
  readonly reject: (error: Error) => void;
}

let cores: number | undefined;
let startFailure: string | undefined;
let current: Pool | undefined;

export const usableCores = (): number => (cores ??= Math.min(coreCount(), maximumThreads));

function whyNoPool(synchronous: boolean): string | undefined {
  return startFailure ?? whyNoWorkers() ?? (synchronous ? whyNoBlocking() : undefined);
}

/** Why a call cannot use more than one thread, in words for a remark. */
export function whyOneThread(synchronous: boolean): string | undefined {
  const [reason, help] = [whyNoPool(synchronous), howToGetThreads(synchronous)];
  if (reason) return help ? `${reason}; ${help}` : reason;
  return usableCores() === 1 ? 'only one core is available' : undefined;
}

export function availableThreads(synchronous: boolean): number {
  return whyNoPool(synchronous) === undefined ? usableCores() : 1;
}

class Pool {
  private readonly control = new Control();
  private readonly helpers: Member[] = [];
  private readonly leaders: Member[] = [];
  private readonly queue: Job[] = [];
  private readonly usedSlots = new Set<number>();
  private readonly registered = new WeakSet<SharedModule>();
  private readonly unused = new FinalizationRegistry<number>((id) => this.drop(id));

  runLoop(module: SharedModule, run: Task, task: number, closure: number, chunks: number, threads: number): void {
    this.prepareHelpers(module, Math.min(threads, chunks) - 1);
    const loop = { module: module.id, task, closure, chunks, pages: heap().arena.pages };
    lead(this.control, this.control.boards[0], run, loop, threads);
  }

  runRegion(module: SharedModule, frame: number, threads: number): Promise<boolean> {
    return new Promise((resolve, reject) => {
      this.queue.push({ module, frame, threads, resolve, reject });
      this.dispatch();
    });
  }

  private prepareHelpers(module: SharedModule, count: number): void {
    // A helper that has exited stays listed until this thread yields, so the list alone would overstate the pool.
    while (this.helpers.length - this.control.exitedHelpers < count) if (!this.start(this.helpers, boardCount)) break;
    for (const helper of this.helpers) this.share(helper, module);
  }

  private dispatch(): void {
    while (this.queue.length > 0) {
      const leader = this.leaders.find((member) => !member.job) ?? this.startLeader();
      if (!leader) break;
      const job = (leader.job = this.queue.shift()!);
      const { module, frame, threads } = job;
      if (threads > 1) this.prepareHelpers(module, threads - 1);
      this.share(leader, module);
      leader.worker.keepAlive(true);
      this.send(leader, { kind: 'run', module: module.id, frame, threads, pages: heap().arena.pages });
    }
    if (startFailure !== undefined && this.leaders.length === 0) {
      for (const job of this.queue.splice(0)) job.resolve(false);
    }
  }

  private startLeader(): Member | undefined {
    const leader =
      this.leaders.length < Math.min(usableCores(), boardCount - 1) ? this.start(this.leaders, 1) : undefined;
    if (leader) this.control.lastBoard = Math.max(this.control.lastBoard, leader.slot);
    return leader;
  }

  private start(group: Member[], firstSlot: number): Member | undefined {
    if (startFailure !== undefined) return undefined;
    let slot = firstSlot;
    while (this.usedSlots.has(slot)) slot++;
    if (slot >= slotCount) return undefined;
    try {
      const worker = startWorker({
        message: (reply) => this.finish(member, reply as Reply),
        stopped: (reason) => this.stopped(group, member, reason),
      });
      const member: Member = { slot, worker, modules: new Set(), sent: 0 };
      const { arena, limit } = heap();
      this.control.write(slot, 'started', 0);
      this.send(member, { kind: 'start', slot, control: this.control.buffer, memory: arena.memory, heapLimit: limit });
      this.usedSlots.add(slot);
      group.push(member);
      return member;
    } catch (error) {
      giveUpOnWorkers(String(error));
      return undefined;
    }
  }

  private send(member: Member, message: Message): void {
    member.worker.post(message);
    member.sent = (member.sent + 1) | 0;
    this.control.write(member.slot, 'mail', member.sent);
    if (member.slot >= boardCount) this.control.wake(Infinity);
  }

  private share(member: Member, module: SharedModule): void {
    if (member.modules.has(module.id)) return;
    if (!this.registered.has(module)) {
      this.registered.add(module);
      this.unused.register(module, module.id);
    }
    member.modules.add(module.id);
    this.send(member, { kind: 'load', id: module.id, module: module.module });
  }

  private drop(id: number): void {
    for (const member of [...this.helpers, ...this.leaders]) {
      if (member.modules.delete(id)) this.send(member, { kind: 'drop', id });
    }
  }

  private finish(leader: Member, failure: Reply): void {
    const { job } = leader;
    leader.job = undefined;
    leader.worker.keepAlive(false);
    if (failure === null) job?.resolve(true);
    else job?.reject(workerFailure(failure.replace(/^Error: a Polyloom worker failed: /, '')));
    this.dispatch();
  }

  private stopped(group: Member[], member: Member, reason: string): void {
    if (!group.includes(member)) return;
    const { slot, job } = member;
    this.control.vacate(slot, reason);
    if (job) {
      // The job's memory may be reused once it settles, so first the helpers must be out of the dead leader's loop.
      const board = this.control.boards[slot];
      board.cancel();
      if (!board.isEmpty()) return void setTimeout(() => this.stopped(group, member, reason), 1);
    }
    group.splice(group.indexOf(member), 1);
    this.usedSlots.delete(slot);
    this.control.clearExited(slot);
    member.job = undefined;
    if (this.control.read(slot, 'started')) {
      job?.reject(workerFailure(reason));
    } else {
      giveUpOnWorkers(reason);
      job?.resolve(false);
    }
    this.dispatch();
  }
}

function giveUpOnWorkers(reason: string): void {
  if (startFailure !== undefined) return;
  startFailure = `a worker could not be started (${reason})`;
  warn(`polyloom: ${startFailure}, so kernels run on the calling thread`);
}

/** `env.parallel` on the pool's own thread. */
export function runLoop(
  module: SharedModule,
  run: Task,
  task: number,
  closure: number,
  chunks: number,
  threads: number,
): void {
  if (threads < 2 || chunks < 2 || isInsideLoop() || whyNoPool(true) !== undefined || !heap().shared) {
    runSerially(run, task, closure, chunks);
  } else {
    (current ??= new Pool()).runLoop(module, run, task, closure, chunks, threads);
  }
}

/** Calls the module's `run` on a worker. Resolves to false, with nothing done, if there can be no worker. */
export function runOnWorker(module: SharedModule, frame: number, threads: number): Promise<boolean> {
  if (whyNoPool(false) !== undefined || !heap().shared) return Promise.resolve(false);
  return (current ??= new Pool()).runRegion(module, frame, threads);
}
