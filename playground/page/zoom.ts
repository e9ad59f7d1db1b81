/** Magnifies the same spot of both pictures. The pointer moves it, or the arrow keys while the button has the focus. */
import { byId } from './dom.ts';

const arrows: Partial<Record<string, readonly [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};

export function offerZoom(): void {
  const [pictures, button] = [byId('pictures'), byId('zoom')];
  let spot = [50, 50];
  function moveTo(...percentages: number[]): void {
    spot = percentages.map((it) => Math.min(100, Math.max(0, it)));
    pictures.style.setProperty('--spot', spot.map((it) => `${it}%`).join(' '));
  }
  button.addEventListener('click', () => (button.ariaPressed = String(pictures.classList.toggle('zoomed'))));
  button.addEventListener('keydown', (event) => {
    const step = arrows[event.key];
    if (!step || button.ariaPressed !== 'true') return;
    event.preventDefault();
    moveTo(spot[0] + 5 * step[0], spot[1] + 5 * step[1]);
  });
  for (const figure of pictures.querySelectorAll('figure')) {
    figure.addEventListener('pointermove', ({ clientX, clientY, target }) => {
      if (!(target instanceof HTMLCanvasElement) || button.ariaPressed !== 'true') return;
      const { left, top, width, height } = figure.getBoundingClientRect();
      moveTo((100 * (clientX - left)) / width, (100 * (clientY - top)) / height);
    });
  }
}
