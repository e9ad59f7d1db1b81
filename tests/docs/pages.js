// The pages of the manual, and the fenced blocks in them.

import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { projectRoot } from '../scratch.js';

const fenced = /^ *```(\w*)\n([^]*?)^ *```/gm;
const docs = readdirSync(join(projectRoot, 'docs')).filter((name) => name.endsWith('.md'));

export const pages = ['README.md', ...docs.map((name) => `docs/${name}`)].map((path) => {
  const whole = readFileSync(join(projectRoot, path), 'utf8');
  const blocks = Array.from(whole.matchAll(fenced), ([, language, text]) => ({ language, text }));
  return { path, blocks, prose: whole.replaceAll(fenced, '') };
});

export const { scripts } = JSON.parse(readFileSync(join(projectRoot, 'package.json'), 'utf8'));

export const found = (text, pattern) => Array.from(text.matchAll(pattern), ([, part]) => part);
export const spansOf = (text) => found(text, /`([^`\n]+)`/g);
export const pageAt = (path) => pages.find((page) => page.path === path);
export const sectionOf = (path, title) =>
  pageAt(path)
    .prose.split(/^## /m)
    .find((it) => it.startsWith(`${title}\n`));
export const rowsOf = (section) =>
  found(section, /^\|(.*)\|$/gm)
    .slice(2)
    .map((row) => row.split('|').map((it) => it.trim()));
