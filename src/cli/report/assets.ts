/** The style and the script of a report. Both are the same in every report, and hold none of the user's text. */

export const style = `
:root {
  color-scheme: light dark;
  --page: #f6f7f9; --pane: #fff; --text: #1c2128; --faint: #5c6672; --edge: #d3d9e0;
  --accent: #0b62d0; --chosen: #fff1b8; --gain: #17753a; --limit: #8a5a00; --loss: #c0262d;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #0f1318; --pane: #171c23; --text: #e3e8ee; --faint: #98a3b0; --edge: #323b46;
    --accent: #6cb0ff; --chosen: #453c14; --gain: #5fd07f; --limit: #e5b54a; --loss: #ff8a85;
  }
}
* { box-sizing: border-box; }
body { margin: 0; padding: 1rem 1.25rem; background: var(--page); color: var(--text); font: 15px/1.45 system-ui, sans-serif; }
h1, h2 { margin: 0; font-size: 1.3rem; overflow-wrap: anywhere; }
h2 { margin: 1.1rem 0 0.5rem; font-size: 1.1rem; }
header p, small, .unavailable { margin: 0; color: var(--faint); font-size: 0.95rem; font-weight: normal; }
.unavailable { padding: 0.5rem 1rem; }
.columns { display: grid; grid-template-columns: minmax(0, 1fr) minmax(0, 1fr); gap: 1rem; align-items: start; }
@media (max-width: 60rem) { .columns { grid-template-columns: minmax(0, 1fr); } }
.pane {
  position: relative; max-height: 80vh; padding: 0.5rem 0; overflow: auto;
  background: var(--pane); border: 1px solid var(--edge); border-radius: 6px;
}
.row { display: flex; width: max-content; min-width: 100%; font: 13px/1.5 ui-monospace, Menlo, Consolas, monospace; }
.row code { padding-right: 1rem; font: inherit; white-space: pre; tab-size: 4; }
.row > :first-child {
  flex: none; width: 3.25rem; min-height: 1.5em; padding: 0 0.75rem 0 0; border: 0;
  background: none; color: var(--faint); font: inherit; text-align: right; user-select: none;
}
.row[data-line], .row button, label { cursor: pointer; }
.row.chosen { background: var(--chosen); }
.remark {
  position: sticky; left: 3.25rem; margin: 2px 0.75rem 2px 3.25rem; padding: 1px 0.6rem;
  border-left: 3px solid var(--tone); background: var(--page); font-size: 13px; white-space: pre-wrap; overflow-wrap: anywhere;
}
.remark b { color: var(--tone); }
.gain { --tone: var(--gain); }
.limit { --tone: var(--limit); }
.loss { --tone: var(--loss); }
.views { position: relative; display: flex; flex-wrap: wrap; }
.views input { position: absolute; opacity: 0; }
.views label { margin-bottom: 0.4rem; padding: 0.2rem 0.65rem; border-bottom: 2px solid transparent; }
.views label.empty { color: var(--faint); font-style: italic; }
.views .pane { display: none; order: 1; width: 100%; max-height: calc(80vh - 2.3rem); }
.views :checked + label { border-color: var(--accent); color: var(--accent); }
.views :checked + label + .pane { display: block; }
:focus-visible, .views :focus-visible + label { outline: 2px solid var(--accent); outline-offset: -2px; }
`;

export const script = `
for (const section of document.querySelectorAll('section')) {
  const reveal = (except) => {
    for (const pane of section.querySelectorAll('.pane')) {
      const first = pane === except ? null : pane.querySelector('.chosen');
      const offset = first ? first.offsetTop - pane.scrollTop : 0;
      if (offset < 0 || offset > pane.clientHeight - 40) pane.scrollTop += offset - 60;
    }
  };
  section.addEventListener('change', () => reveal(null));
  section.addEventListener('click', ({ target }) => {
    const clicked = target.closest('[data-line]');
    if (!clicked) return;
    for (const row of section.querySelectorAll('[data-line]'))
      row.classList.toggle('chosen', row.dataset.line === clicked.dataset.line);
    reveal(clicked.closest('.pane'));
  });
}
`;
