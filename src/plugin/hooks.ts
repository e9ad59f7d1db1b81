/** The hook through which Node loads ES modules under `polyloom/register`. */

import type { LoadHook } from 'node:module';
import { fileURLToPath } from 'node:url';
import { mayHaveWork } from './filter.ts';

const ownFolder = new URL('.', import.meta.url).href;

export const load: LoadHook = async (url, context, next) => {
  const loaded = await next(url, context);
  if (!loaded.format?.startsWith('module') || !loaded.source || !url.startsWith('file:')) return loaded;
  const code = typeof loaded.source === 'string' ? loaded.source : new TextDecoder().decode(loaded.source);
  // The loader passes through here too, and would wait for itself.
  if (!mayHaveWork(code) || url.startsWith(ownFolder)) return loaded;
  const { transformed } = await import('./loader.ts');
  return { ...loaded, source: transformed(code, fileURLToPath(url)) };
};
