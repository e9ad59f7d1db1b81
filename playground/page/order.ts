/** Animates a trace. Where the visitor prefers less motion, it waits to be played or stepped. */
import type { Trace } from '../protocol.ts';
import { byId, element } from './dom.ts';
import { FuncPicture } from './func-picture.ts';
import { Replay } from './replay.ts';

const secondsForAll = 20;
const restMilliseconds = 1500;

export class OrderView {
  private readonly slider = byId<HTMLInputElement>('position');
  private readonly speed = byId<HTMLSelectElement>('speed');
  private replay: Replay | undefined;
  private pictures: readonly FuncPicture[] = [];
  private isPlaying = !matchMedia('(prefers-reduced-motion: reduce)').matches;
  private isVisible = false;
  private frame = 0;

  constructor() {
    new ResizeObserver(() => requestAnimationFrame(() => this.fit())).observe(byId('funcs'));
    byId('play').addEventListener('click', () => this.setPlaying(!this.isPlaying));
    this.slider.addEventListener('input', () => {
      this.setPlaying(false);
      this.seek(this.slider.valueAsNumber);
    });
  }

  load(trace: Trace): void {
    this.replay = new Replay(trace);
    this.pictures = this.replay.funcs.map((func, at) => new FuncPicture(func, Math.max(0, at - 1)));
    const cut = trace.isCut ? [element('p', 'cut', 'The trace is long, so this is only its beginning.')] : [];
    byId('funcs').replaceChildren(...this.pictures.map(({ figure }) => figure), ...cut);
    this.fit();
    this.slider.max = String(trace.steps.length);
    // A still says most when it is taken part of the way through.
    this.seek(this.isPlaying ? 0 : Math.ceil(0.4 * trace.steps.length));
    this.setPlaying(this.isPlaying);
  }

  setVisible(isVisible: boolean): void {
    this.isVisible = isVisible;
    byId('order').hidden = !isVisible;
    this.fit();
    this.setPlaying(this.isPlaying);
  }

  private fit(): void {
    if (this.isVisible) for (const picture of this.pictures) picture.fit();
  }

  private setPlaying(isPlaying: boolean): void {
    const { replay } = this;
    this.isPlaying = isPlaying;
    byId('play').textContent = isPlaying ? 'Pause' : 'Play';
    cancelAnimationFrame(this.frame);
    if (!isPlaying || !this.isVisible || !replay) return;

    const { length } = replay.trace.steps;
    let position = replay.position % length || 0;
    let last = performance.now();
    const advance = (now: number) => {
      this.frame = requestAnimationFrame(advance);
      if (now < last) return;
      position += (Math.min(now - last, 100) / 1000) * (length / secondsForAll) * Number(this.speed.value);
      last = now;
      if (Math.ceil(position) !== replay.position) this.seek(Math.min(length, Math.ceil(position)));
      if (position >= length) [position, last] = [0, now + restMilliseconds];
    };
    this.frame = requestAnimationFrame(advance);
  }

  private seek(position: number): void {
    if (!this.replay) return;
    const { steps, funcs } = this.replay.trace;
    const step = position > 0 ? steps[position - 1] : undefined;
    const [loads, stores] = step ? [step.loads, [step.store]] : [[], []];
    this.replay.seek(position);
    this.pictures.forEach((picture, at) => {
      const isOwn = ({ func }: { func: number }) => func === at;
      picture.draw(loads.filter(isOwn), stores.filter(isOwn));
    });
    const text = step ? `${funcs[step.store.func]}: ${step.counters}` : 'Nothing is computed yet';
    byId('counters').textContent = text;
    this.slider.valueAsNumber = position;
    this.slider.ariaValueText = `step ${position} of ${steps.length}, ${text}`;
  }
}
