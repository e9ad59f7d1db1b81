/*
 * The process's helper threads, started on demand. The thread that meets a parallel loop leads it: it posts the loop on a
 * board, works on it too, and then waits only for the helpers that joined. Nothing here is ever freed, so a process may
 * exit at any moment.
 */
#include "addon.h"

#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

enum {
  seat_limit = 64,
  /* A leader that finds none free runs its loop alone. */
  board_count = 16,
  stack_bytes = 8 << 20,
  /* About what it costs to sleep and be woken, a few times over. */
  spin_nanoseconds = 50000,
  /* From here on a waiting helper offers its core to others. */
  polite_nanoseconds = 4000,
  /* After so many spins in vain, a helper tries only one time in `retry_period`. */
  miss_limit = 4,
  retry_period = 8,
};

/* A seat starts on chunks of its own, so that a repeated loop finds its data in the same core's cache. */
typedef struct {
  _Alignas(cache_line) _Atomic int64_t next;
  int64_t end;
} share;

typedef struct {
  _Alignas(cache_line) _Atomic uint64_t free_seats;
  /* A helper counts itself in before it looks for a seat. The loop stays as it is until none is left. */
  _Atomic int32_t visitors;
  _Atomic bool leader_sleeps;
  polyloom_task *task;
  void *closure;
  int32_t seats;
  _Alignas(cache_line) _Atomic bool is_taken;
  share shares[seat_limit];
} board;

static board boards[board_count];
static _Alignas(cache_line) _Atomic uint32_t loops_posted;
static _Alignas(cache_line) _Atomic int32_t sleepers;
static _Atomic int32_t helper_count;
static _Atomic bool cannot_grow;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER;
static pthread_cond_t emptied = PTHREAD_COND_INITIALIZER;
/* Negative outside a loop. */
static _Thread_local int32_t current_seat = -1;

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (int64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

static inline void relax(void) {
#if defined(__x86_64__) || defined(__i386__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

static void work(board *loop, int32_t seat) {
  current_seat = seat;
  for (int32_t step = 0; step < loop->seats; step++) {
    share *from = &loop->shares[(seat + step) % loop->seats];
    while (atomic_load_explicit(&from->next, memory_order_relaxed) < from->end) {
      int64_t chunk = atomic_fetch_add_explicit(&from->next, 1, memory_order_relaxed);
      if (chunk < from->end) loop->task(loop->closure, (int32_t)chunk, seat);
    }
  }
  current_seat = -1;
}

/* Returns 0, which is the leader's, if none is free. */
static int32_t take_seat(board *loop, int32_t preferred) {
  uint64_t seats = atomic_load(&loop->free_seats);
  while (seats != 0) {
    int32_t seat = seats >> preferred & 1 ? preferred : 63 - __builtin_clzll(seats);
    if (atomic_compare_exchange_weak(&loop->free_seats, &seats, seats & ~(UINT64_C(1) << seat))) return seat;
  }
  return 0;
}

static void visit(board *loop, int32_t preferred) {
  if (atomic_load(&loop->free_seats) == 0) return;
  atomic_fetch_add(&loop->visitors, 1);
  int32_t seat = take_seat(loop, preferred);
  if (seat > 0) work(loop, seat);
  if (atomic_fetch_sub(&loop->visitors, 1) > 1 || !atomic_load(&loop->leader_sleeps)) return;
  pthread_mutex_lock(&lock);
  pthread_cond_broadcast(&emptied);
  pthread_mutex_unlock(&lock);
}

static bool spin_for_loop(uint32_t seen) {
  for (int64_t start = now(), waited = 0; waited < spin_nanoseconds; waited = now() - start) {
    for (int turn = 0; turn < 16; turn++) {
      if (atomic_load(&loops_posted) != seen) return true;
      relax();
    }
    if (waited > polite_nanoseconds) sched_yield();
  }
  return false;
}

static void *help(void *number) {
  for (uint32_t misses = 0;;) {
    uint32_t seen = atomic_load(&loops_posted);
    for (int at = 0; at < board_count; at++) visit(&boards[at], (int32_t)(intptr_t)number);
    if ((misses < miss_limit || misses % retry_period == 0) && spin_for_loop(seen)) {
      misses = 0;
      continue;
    }
    misses++;
    pthread_mutex_lock(&lock);
    atomic_fetch_add(&sleepers, 1);
    while (atomic_load(&loops_posted) == seen) pthread_cond_wait(&posted, &lock);
    atomic_fetch_sub(&sleepers, 1);
    pthread_mutex_unlock(&lock);
  }
  return NULL;
}

/* Helpers block the signals that are sent to the process, so that those still reach Node's threads. */
static void grow(int32_t wanted) {
  pthread_attr_t attributes;
  sigset_t blocked, before;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_attr_setstacksize(&attributes, stack_bytes);
  sigfillset(&blocked);
  sigdelset(&blocked, SIGSEGV);
  sigdelset(&blocked, SIGBUS);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_mutex_lock(&lock);
  while (helper_count < wanted && !cannot_grow) {
    pthread_t thread;
    cannot_grow = pthread_create(&thread, &attributes, help, (void *)(intptr_t)(helper_count + 1)) != 0;
    if (cannot_grow) break;
    helper_count++;
#ifdef __linux__
    pthread_setname_np(thread, "polyloom");
#endif
  }
  pthread_mutex_unlock(&lock);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  pthread_attr_destroy(&attributes);
}

static void wake(int32_t wanted) {
  atomic_fetch_add(&loops_posted, 1);
  int32_t asleep = atomic_load(&sleepers);
  if (asleep == 0) return;
  // A helper that has counted itself asleep is waiting by the time that the lock is free.
  pthread_mutex_lock(&lock);
  pthread_mutex_unlock(&lock);
  if (wanted >= asleep) pthread_cond_broadcast(&posted);
  else while (wanted-- > 0) pthread_cond_signal(&posted);
}

static void wait_until_empty(board *loop) {
  if (atomic_load(&loop->visitors) == 0) return;
  for (int64_t start = now(); now() - start < spin_nanoseconds;) {
    for (int turn = 0; turn < 16; turn++) {
      if (atomic_load(&loop->visitors) == 0) return;
      relax();
    }
  }
  pthread_mutex_lock(&lock);
  atomic_store(&loop->leader_sleeps, true);
  while (atomic_load(&loop->visitors) != 0) pthread_cond_wait(&emptied, &lock);
  atomic_store(&loop->leader_sleeps, false);
  pthread_mutex_unlock(&lock);
}

static board *take_board(void) {
  for (int at = 0; at < board_count; at++)
    if (!atomic_exchange(&boards[at].is_taken, true)) return &boards[at];
  return NULL;
}

/* The number in the name changes with the signature. */
EXPORT void polyloom_run_loop_1(polyloom_task *task, void *closure, int32_t chunks, int32_t threads) {
  int32_t seats = threads < chunks ? threads : chunks;
  if (seats > seat_limit) seats = seat_limit;
  int32_t outer = current_seat;
  board *loop = seats > 1 && outer < 0 ? take_board() : NULL;
  if (!loop) {
    int32_t seat = current_seat = outer < 0 ? 0 : outer;
    for (int32_t chunk = 0; chunk < chunks; chunk++) task(closure, chunk, seat);
    current_seat = outer;
    return;
  }
  if (helper_count < seats - 1 && !cannot_grow) grow(seats - 1);
  loop->task = task;
  loop->closure = closure;
  loop->seats = seats;
  for (int32_t seat = 0; seat < seats; seat++) {
    atomic_store_explicit(&loop->shares[seat].next, (int64_t)chunks * seat / seats, memory_order_relaxed);
    loop->shares[seat].end = (int64_t)chunks * (seat + 1) / seats;
  }
  atomic_store(&loop->free_seats, (UINT64_MAX >> (64 - seats)) - 1);
  wake(seats - 1);
  work(loop, 0);
  atomic_store(&loop->free_seats, 0);
  wait_until_empty(loop);
  atomic_store_explicit(&loop->is_taken, false, memory_order_release);
}

static loop_runner *first_pool = polyloom_run_loop_1;

/*
 * Node unloads an addon when the worker that loaded it ends, which would pull the code from under the helpers. And
 * without a cache each worker builds a copy of its own, so all copies use the pool of the one that came first.
 */
static void settle(void) {
  Dl_info self;
  if (dladdr((void *)settle, &self)) dlopen(self.dli_fname, RTLD_LAZY | RTLD_GLOBAL | RTLD_NODELETE);
  void *found = dlsym(RTLD_DEFAULT, "polyloom_run_loop_1");
  if (found) first_pool = (loop_runner *)found;
}

loop_runner *shared_pool(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, settle);
  return first_pool;
}
