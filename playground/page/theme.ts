/** The switch between dark and light. Until it is used, the page follows the system. */
import { byId } from './dom.ts';

const key = 'polyloom-theme';

/** A browser may be set to refuse storage, and then the choice lasts for one visit. */
function withStorage<Result>(action: (storage: Storage) => Result): Result | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

export function offerThemes(): void {
  const system = matchMedia('(prefers-color-scheme: dark)');
  const button = byId('theme');
  let chosen = withStorage((storage) => storage.getItem(key));
  const isDark = () => (chosen ? chosen === 'dark' : system.matches);
  function apply(): void {
    document.documentElement.dataset.theme = isDark() ? 'dark' : 'light';
    button.textContent = isDark() ? 'Light' : 'Dark';
    button.ariaLabel = `${button.textContent} theme`;
  }
  button.addEventListener('click', () => {
    const theme = isDark() ? 'light' : 'dark';
    chosen = theme;
    withStorage((storage) => storage.setItem(key, theme));
    apply();
  });
  system.addEventListener('change', apply);
  apply();
}
