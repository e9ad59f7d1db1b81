/** Takes a photo that is chosen or dropped on the page. It never leaves the browser. */
import type { Picture } from '../protocol.ts';
import { byId } from './dom.ts';

/** Plain JavaScript has to get through it several times while the visitor waits. */
const maximumPixels = 4e6;

async function decode(file: File): Promise<Picture> {
  const bitmap = await createImageBitmap(file);
  const scale = Math.min(1, Math.sqrt(maximumPixels / (bitmap.width * bitmap.height)));
  const [width, height] = [bitmap.width, bitmap.height].map((side) => Math.max(1, Math.floor(side * scale)));
  const context = new OffscreenCanvas(width, height).getContext('2d', { willReadFrequently: true })!;
  context.imageSmoothingQuality = 'high';
  context.drawImage(bitmap, 0, 0, width, height);
  bitmap.close();
  return { width, height, data: context.getImageData(0, 0, width, height).data };
}

export function acceptPhotos(onPhoto: (photo: Picture) => void, onFailure: (message: string) => void): void {
  const input = byId<HTMLInputElement>('file');
  const take = (file: File | undefined) =>
    void (
      file && decode(file).then(onPhoto, () => onFailure(`${file.name} is not a picture that this browser reads.`))
    );

  byId('pick').addEventListener('click', () => input.click());
  input.addEventListener('change', () => {
    take(input.files?.[0]);
    input.value = '';
  });

  // In the capturing phase, so that the editor does not insert the file as text.
  function onDrag(event: DragEvent): void {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    event.stopPropagation();
    document.body.classList.toggle('dropping', event.type === 'dragover');
    if (event.type === 'drop') take(event.dataTransfer.files[0]);
  }
  for (const type of ['dragover', 'dragleave', 'drop'] as const) addEventListener(type, onDrag, true);
}
