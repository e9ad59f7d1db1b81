/** The playground's page: it joins the editor, the worker and the views, and keeps the address in step with them. */
import type { Language, Picture, Report } from '../protocol.ts';
import { byId, element } from './dom.ts';
import { Editor } from './editor.ts';
import { examples } from './examples.ts';
import { exampleOf, fragmentOf, stateOf, type State } from './link.ts';
import { acceptPhotos } from './photo.ts';
import { clearResults, showPhoto, showSummary } from './results.ts';
import { Runner } from './runner.ts';
import { Stages } from './stages.ts';
import { offerThemes } from './theme.ts';
import { offerZoom } from './zoom.ts';

const typingMilliseconds = 600;

const menu = byId<HTMLSelectElement>('example');
const live = byId<HTMLInputElement>('live');
const link = byId<HTMLInputElement>('link');

let language: Language = 'js';
let photo: Picture | undefined;
/** False for code from a link, however it is edited, until the visitor runs it. */
let isTrusted = false;
let hasSummary = false;
/** The text has changed since the run began, so that the run's line numbers may be wrong. */
let isEdited = false;
let typing: number | undefined;
/** Counts the states that were loaded, so that slow work for an earlier one is dropped. */
let loads = 0;

const runner = new Runner(receive);
const editor = new Editor(byId('editor'), { edited, moved: (line) => highlight(line, 'source') });
const stages = new Stages({
  pointed: (line) => highlight(line, 'stage'),
  chosen: (line) => editor.goTo(line),
  switched: () => void saveAddress(),
});

const currentState = (): State => ({ language, source: editor.source, tab: stages.wanted });

function highlight(line: number | undefined, from: 'source' | 'stage'): void {
  const linked = isEdited ? undefined : line;
  editor.highlight(linked, from === 'stage');
  stages.highlight(linked, from === 'source');
}

function setStatus(state: 'busy' | 'done' | 'idle' | 'failed', text: string): void {
  document.body.dataset.state = state;
  byId('status').textContent = text;
  // A disabled button would lose the keyboard's focus.
  byId('stop').ariaDisabled = String(state !== 'busy');
  if (state === 'busy') return;
  stages.settle();
  if (!hasSummary) clearResults('The results appear after a run.');
}

const setStale = (id: 'results' | 'stages', isStale: boolean) => byId(id).classList.toggle('stale', isStale);

function notify(text: string, url = ''): void {
  byId('notice').hidden = !text;
  byId('notice-text').textContent = text;
  Object.assign(link, { value: url, hidden: !url });
}

function clearMessages(): void {
  for (const id of ['failure', 'log']) Object.assign(byId(id), { hidden: true, textContent: '' });
}

function receive(report: Report): void {
  switch (report.kind) {
    case 'status':
      return setStatus('busy', `${report.text}…`);
    case 'log':
      byId('log').hidden = false;
      return byId('log').append(`${report.text}\n`);
    case 'sample':
      return showPhoto((photo ??= report.photo));
    case 'notes':
      return isEdited ? undefined : editor.annotate(report.notes, report.removedLines);
    case 'summary':
      hasSummary = true;
      setStale('results', isEdited);
      return showSummary(report.summary);
    case 'listings':
      setStale('stages', isEdited);
      return stages.show(report.listings, report.hasOrder ?? false);
    case 'trace':
      return stages.showTrace(report.trace);
    case 'failure': {
      const { line, message } = report;
      Object.assign(byId('failure'), { hidden: false, textContent: line ? `Line ${line}: ${message}` : message });
      if (!isEdited) editor.annotate(line ? [{ line, kind: 'error', message: message.split('\n')[0] }] : []);
      return setStatus('failed', 'Failed');
    }
    case 'done':
      return isEdited ? setStatus('idle', 'Edited') : setStatus('done', 'Done');
  }
}

function markStale(): void {
  setStale('results', true);
  setStale('stages', true);
}

function run(): void {
  clearTimeout(typing);
  void saveAddress();
  [isTrusted, isEdited] = [true, false];
  byId('consent').hidden = true;
  clearMessages();
  markStale();
  if (!hasSummary) clearResults('Running…');
  setStatus('busy', 'Running…');
  runner.run({ language, source: editor.source, photo });
}

function stop(): void {
  if (!runner.isBusy) return;
  runner.stop();
  setStatus('idle', 'Stopped');
}

function edited(): void {
  isEdited = true;
  // The link on show is for the earlier text.
  if (!link.hidden) notify('');
  menu.value = exampleOf(currentState())?.id ?? '';
  markStale();
  if (isTrusted && !runner.isBusy) setStatus('idle', 'Edited');
  clearTimeout(typing);
  typing = window.setTimeout(() => (isTrusted && live.checked ? run() : void saveAddress()), typingMilliseconds);
}

async function saveAddress(): Promise<void> {
  const load = loads;
  const fragment = await fragmentOf(currentState());
  if (load === loads) history.replaceState(null, '', fragment);
}

function load(state: State): void {
  const example = exampleOf(state);
  loads++;
  clearTimeout(typing);
  stop();
  [language, isTrusted, hasSummary] = [state.language, false, false];
  stages.wanted = state.tab;
  menu.value = example?.id ?? '';
  editor.load(language, state.source);
  stages.clear('Compiling…');
  clearMessages();
  if (example) return run();
  byId('consent').hidden = false;
  setStatus('idle', 'Not run');
}

async function loadAddress(): Promise<void> {
  const turn = ++loads;
  clearTimeout(typing);
  const state = await stateOf(location.hash).catch((error: Error) => {
    notify(`The link cannot be opened: ${error.message}. Here is an example instead.`);
    return examples[0];
  });
  if (turn === loads) load(state);
}

/** Back returns to the text that the example replaces. */
async function chooseExample(): Promise<void> {
  const example = examples.find(({ id }) => id === menu.value)!;
  await saveAddress();
  history.pushState(null, '', await fragmentOf(example));
  load(example);
}

async function share(): Promise<void> {
  await saveAddress();
  const url = location.href;
  try {
    await navigator.clipboard.writeText(url);
    notify('Link copied. It holds the code and the tab, but not your photo.', url);
  } catch {
    notify('Copy this link. It holds the code and the tab, but not your photo.', url);
    link.select();
  }
}

function fillMenu(): void {
  menu.append(Object.assign(new Option('Your own code', ''), { hidden: true, disabled: true }));
  for (const label of new Set(examples.map(({ group }) => group))) {
    const options = examples.filter(({ group }) => group === label).map(({ id, title }) => new Option(title, id));
    menu.append(Object.assign(element('optgroup', '', ...options), { label }));
  }
}

function describeThreads(): string {
  if (!crossOriginIsolated) return 'One thread: this page is not cross-origin isolated';
  return navigator.hardwareConcurrency > 1 ? `${navigator.hardwareConcurrency} threads` : 'One thread';
}

function usePhoto(given: Picture): void {
  showPhoto((photo = given));
  markStale();
  if (isTrusted) run();
}

fillMenu();
offerThemes();
offerZoom();
acceptPhotos(usePhoto, notify);
byId('threads').textContent = describeThreads();
byId('run').addEventListener('click', run);
byId('allow').addEventListener('click', () => {
  byId('run').focus();
  run();
});
byId('stop').addEventListener('click', stop);
byId('share').addEventListener('click', () => void share());
byId('dismiss').addEventListener('click', () => {
  byId('share').focus();
  notify('');
});
menu.addEventListener('change', () => void chooseExample());
addEventListener('hashchange', () => void loadAddress());
addEventListener('keydown', (event) => {
  const action = event.key === 'Enter' ? run : event.key === '.' && stop;
  if (!action || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  action();
});
void loadAddress();
