/** The page's end of the worker that runs the user's code. An idle worker is kept, since it compiles faster when warm. */
import type { Job, Report } from '../protocol.ts';

export class Runner {
  private worker: Worker | undefined;
  private port: MessagePort | undefined;
  private readonly onReport: (report: Report) => void;

  constructor(onReport: (report: Report) => void) {
    this.onReport = onReport;
  }

  get isBusy(): boolean {
    return this.port !== undefined;
  }

  run(job: Job): void {
    if (this.isBusy) this.stop();
    const { port1, port2 } = new MessageChannel();
    this.port = port1;
    port1.onmessage = ({ data }: MessageEvent<Report>) => this.receive(data);
    (this.worker ??= this.start()).postMessage(job, [port2]);
  }

  /** The threads that the worker started end with it. */
  stop(): void {
    this.worker?.terminate();
    this.worker = undefined;
    this.hangUp();
  }

  private hangUp(): void {
    if (this.port) this.port.onmessage = null;
    this.port?.close();
    this.port = undefined;
  }

  private receive(report: Report): void {
    if (report.kind === 'done' || report.kind === 'failure') this.hangUp();
    this.onReport(report);
  }

  private start(): Worker {
    const worker = new Worker(new URL('runner.js', document.baseURI), { type: 'module' });
    worker.addEventListener('error', (event) => {
      event.preventDefault();
      if (worker !== this.worker) return;
      this.stop();
      this.onReport({ kind: 'failure', message: event.message || 'the compiler did not load' });
    });
    return worker;
  }
}
