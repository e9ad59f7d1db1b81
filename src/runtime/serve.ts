/** The life of a pool worker: a leader runs whole regions on request, and a helper joins the loops of any leader. */
import type { Parent } from '../host/host.ts';
import { Arena } from './arena.ts';
import { boardCount, Control } from './control.ts';
import { isInsideLoop, lead, runChunks, runSerially } from './fork-join.ts';
import { type Exports, instantiate, Scratch } from './instance.ts';
import type { Message, Reply, RunMessage, StartMessage } from './messages.ts';

class Server {
  private readonly parent: Parent;
  private readonly slot: number;
  private readonly control: Control;
  private readonly scratch: Scratch;
  private readonly instances = new Map<number, Exports>();
  private received = 0;
  /** The limit of the region that this worker leads. */
  private threads = 1;

  constructor(parent: Parent, start: StartMessage) {
    this.parent = parent;
    this.slot = start.slot;
    this.control = new Control(start.control);
    this.scratch = new Scratch(new Arena(start.memory), () => start.heapLimit);
    parent.onExit((reason) => {
      this.control.markExited(this.slot);
      this.control.vacate(this.slot, reason);
    });
    this.control.write(this.slot, 'started', 1);
  }

  receive(message: Message): void {
    this.received = (this.received + 1) | 0;
    if (message.kind === 'load') this.load(message.id, message.module);
    else if (message.kind === 'drop') this.instances.delete(message.id);
    else if (message.kind === 'run') this.parent.post(this.runRegion(message));
    if (this.slot >= boardCount) this.helpUntilMail();
  }

  private load(id: number, module: WebAssembly.Module): void {
    const { control, scratch } = this;
    const exports: Exports = instantiate(module, scratch, (task, closure, chunks) => {
      if (this.threads < 2 || chunks < 2 || isInsideLoop()) return runSerially(exports.task, task, closure, chunks);
      const loop = { module: id, task, closure, chunks, pages: scratch.arena.pages };
      lead(control, control.boards[this.slot], exports.task, loop, this.threads);
    });
    this.instances.set(id, exports);
  }

  private runRegion({ module, frame, threads, pages }: RunMessage): Reply {
    try {
      this.threads = threads;
      this.scratch.arena.catchUp(pages);
      this.instances.get(module)!.run(frame);
      return null;
    } catch (error) {
      this.scratch.freeAll();
      return String(error);
    }
  }

  /** A browser delivers messages only through the event loop, so a helper returns to it when it is told of one. */
  private helpUntilMail(): void {
    const { control } = this;
    for (;;) {
      const signal = control.signal();
      if (control.read(this.slot, 'mail') !== this.received) return;
      for (let board = control.lastBoard; board >= 0; board--) this.help(board);
      control.waitForSignal(signal);
    }
  }

  private help(index: number): void {
    const board = this.control.boards[index];
    const thread = board.sit();
    if (thread === 0) return;
    this.control.markSeated(this.slot, index);
    let failure: string | undefined;
    try {
      const loop = board.loop();
      // The module is missing if it was posted since the last look at the mail. The others then do without this helper.
      const exports = this.instances.get(loop.module);
      this.scratch.arena.catchUp(loop.pages);
      if (exports) runChunks(board, exports.task, loop, thread);
    } catch (error) {
      this.scratch.freeAll();
      failure = String(error);
    }
    this.control.vacate(this.slot, failure);
  }
}

export function serve(parent: Parent): void {
  let server: Server | undefined;
  parent.onMessage((data) => {
    const message = data as Message;
    if (message.kind === 'start') server = new Server(parent, message);
    server?.receive(message);
  });
}
