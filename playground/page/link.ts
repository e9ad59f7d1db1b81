/** The state as a URL's fragment, which no server sees. An example goes by its name, and other text is compressed. */
import { languages, type Language } from '../protocol.ts';
import { examples } from './examples.ts';

export interface State {
  readonly language: Language;
  readonly source: string;
  readonly tab?: string;
}

/** A short link can expand to gigabytes. */
const maximumBytes = 1 << 20;

export const exampleOf = (state: State) =>
  examples.find(({ language, source }) => language === state.language && source === state.source);

async function pack(text: string): Promise<string> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream('deflate'));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
  const base64 = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(''));
  return base64.replaceAll('+', '-').replaceAll('/', '_').replaceAll('=', '');
}

async function unpack(packed: string): Promise<string> {
  const bytes = Uint8Array.from(atob(packed.replaceAll('-', '+').replaceAll('_', '/')), (it) => it.charCodeAt(0));
  const reader = new Blob([bytes]).stream().pipeThrough(new DecompressionStream('deflate')).getReader();
  const chunks: BlobPart[] = [];
  let size = 0;
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    size += read.value.length;
    if (size > maximumBytes) throw new RangeError('its code is longer than a megabyte');
    chunks.push(read.value);
  }
  return new Blob(chunks).text();
}

export async function fragmentOf(state: State): Promise<string> {
  const example = exampleOf(state);
  const fields = new URLSearchParams(state.tab ? { tab: state.tab } : {});
  if (example) fields.set('example', example.id);
  else {
    fields.set('language', state.language);
    fields.set('code', await pack(state.source));
  }
  return `#${fields.toString()}`;
}

/** Rejects with the reason why the link is of no use. */
export async function stateOf(fragment: string): Promise<State> {
  const fields = new URLSearchParams(fragment.slice(1));
  const [code, tab] = [fields.get('code'), fields.get('tab') ?? undefined];
  if (code === null) {
    const example = examples.find(({ id }) => id === (fields.get('example') ?? examples[0].id));
    if (!example) throw new Error('it names an example that does not exist');
    return { language: example.language, source: example.source, tab };
  }
  const language = languages.find((it) => it === fields.get('language'));
  if (!language) throw new Error('it names no language that the playground has');
  const source = await unpack(code).catch((error: unknown) => {
    throw error instanceof RangeError ? error : new Error('it is damaged or cut short');
  });
  return { language, source, tab };
}
