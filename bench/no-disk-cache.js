// Turns the disk cache off, here and in child processes, so that a run compiles everything and leaves nothing behind.

process.env.POLYLOOM_CACHE = 'off';
