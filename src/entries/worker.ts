/** The script that the pool's workers run. It is built into a file of its own and is not exported. */
import { connectToParent } from '#host';
import { serve } from '../runtime/serve.ts';

serve(connectToParent());
