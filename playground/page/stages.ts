/** The tabs, one for each stage of the compiler, and the panel that shows the chosen one. */
import type { Listing, Trace } from '../protocol.ts';
import { byId, element } from './dom.ts';
import { ListingView, type ListingEvents } from './listing.ts';
import { OrderView } from './order.ts';

const descriptions: Readonly<Record<string, readonly [title: string, about: string]>> = {
  order: ['Order', 'The schedule at work on a small image, one point at a time.'],
  ssa: ['SSA', 'The code as blocks of typed values, each assigned once.'],
  recurrences: ['Recurrences', 'How values change in a loop: {a,+,b} starts at a and grows by b.'],
  schedule: ['Schedule', 'The order that was chosen for the iterations.'],
  loops: ['Loop nest', 'The loops as they run, with their threads and lanes.'],
  wasm: ['WebAssembly', 'The code that ran on this page.'],
  c: ['C', 'What the native target hands to the C compiler.'],
  wgsl: ['WGSL', 'What the WebGPU target hands to the device.'],
  optimized: ['Optimized', 'The module after the passes.'],
  assembled: ['As assembled', 'The module before the passes.'],
  evolution: ['Scalar evolution', "The report, in the format of LLVM's print<scalar-evolution>."],
};

const tracing = 'Tracing…';

export interface StageEvents extends ListingEvents {
  switched(): void;
}

export class Stages {
  /** The visitor's choice, which outlasts programs that have no such tab. */
  wanted: string | undefined;
  private readonly events: StageEvents;
  private readonly listing: ListingView;
  private readonly order = new OrderView();
  private listings: readonly Listing[] = [];
  private names: readonly string[] = [];
  private trace: Trace | string = '';
  private line: number | undefined;
  private placeholder = '';

  constructor(events: StageEvents) {
    this.events = events;
    this.listing = new ListingView(byId('listing'), events);
    byId('tabs').addEventListener('keydown', (event) => this.step(event));
  }

  clear(placeholder: string): void {
    this.placeholder = placeholder;
    this.line = undefined;
    this.show([], false);
  }

  /** A run has ended, and nothing more will come of it. */
  settle(): void {
    this.placeholder = 'The stages appear when a run gets that far.';
    if (this.names.length === 0 || this.trace === tracing) {
      this.trace = 'The run ended before it was traced.';
      this.render();
    }
  }

  show(listings: readonly Listing[], hasOrder: boolean): void {
    const hadFocus = byId('tabs').contains(document.activeElement);
    this.listings = listings;
    this.names = [...(hasOrder ? ['order'] : []), ...listings.map(({ name }) => name)];
    this.trace = hasOrder ? tracing : '';
    byId('tabs').replaceChildren(...this.names.map((name) => this.tabFor(name)));
    this.render();
    if (hadFocus && this.current) byId(`tab-${this.current}`).focus();
  }

  showTrace(trace: Trace | string): void {
    this.trace = trace;
    if (typeof trace !== 'string') this.order.load(trace);
    if (this.current === 'order') this.render();
  }

  highlight(line: number | undefined, scrolls: boolean): void {
    this.line = line;
    this.describe(this.listing.highlight(line, scrolls));
  }

  private describe(rows: number): void {
    if (byId('listing').hidden) return;
    const count = rows === 1 ? '1 row' : `${rows || 'no'} rows`;
    byId('origin').textContent = this.line ? `Line ${this.line}: ${count}` : 'Click a line to follow it';
  }

  private get current(): string | undefined {
    return [this.wanted, 'order', 'loops', this.names[0]].find((name) => name && this.names.includes(name));
  }

  private tabFor(name: string): HTMLElement {
    const isAbsent = this.listings.some((it) => it.name === name && it.unavailable);
    const tab = element('button', isAbsent ? 'absent' : '', descriptions[name]?.[0] ?? name);
    Object.assign(tab, { id: `tab-${name}`, role: 'tab', onclick: () => this.choose(name) });
    tab.setAttribute('aria-controls', 'panel');
    return tab;
  }

  private choose(name: string): void {
    this.wanted = name;
    this.render();
    byId(`tab-${name}`).focus();
    this.events.switched();
  }

  private step(event: KeyboardEvent): void {
    const at = this.names.indexOf(this.current ?? '');
    const moves: Partial<Record<string, number>> = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 };
    const to = moves[event.key];
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    this.choose(this.names.at(to % this.names.length)!);
  }

  private render(): void {
    const { current, trace } = this;
    for (const name of this.names) {
      const isCurrent = name === current;
      Object.assign(byId(`tab-${name}`), { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
    }
    const listing = this.listings.find(({ name }) => name === current);
    const [title, about] = descriptions[current ?? ''] ?? ['', ''];
    const absence = !current ? this.placeholder : listing ? listing.unavailable : typeof trace === 'string' && trace;
    byId('panel').ariaLabel = title;
    byId('about').textContent = absence ? '' : about;
    byId('origin').textContent = '';
    byId('absent').textContent = absence || '';
    byId('listing').hidden = !listing || !!absence;
    this.order.setVisible(current === 'order' && !absence);
    if (!listing || absence) return;
    this.listing.show(listing, title);
    this.highlight(this.line, true);
  }
}
