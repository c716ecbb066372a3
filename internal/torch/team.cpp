//go:build libtorch

#include "team.h"

#include <immintrin.h>
#include <sched.h>

#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "extra.h"

namespace {

// A thread's place in a team.
struct Seat {
  // The tasks that it offers, and how many other threads may be looking at them.
  alignas(64) std::atomic<uint64_t> unclaimed{0};
  std::atomic<int> helpers{0};
  void (*work)(const void *, Tasks &);
  const void *context;
  std::atomic<bool> helper_failed{false};  // for want of memory, which is all that a task can lack

  struct Scratch {
    std::unique_ptr<float, decltype(&free)> data{nullptr, free};
    long size = 0;
  };
  alignas(64) std::vector<Scratch> scratch;
  size_t buffers = 0;      // how much of that is in use
  bool in_task = false;    // so that tasks within a task are not shared
  unsigned outer_control;  // of floating point, before the thread sat down
};

thread_local Seat *seat;

bool any(uint64_t unclaimed) { return uint32_t(unclaimed) < unclaimed >> 32; }

// Spins, and now and then offers the core to other threads, since the one that is awaited may need it.
template <typename Done>
void wait_until(Done done) {
  for (int turn = 1; !done(); turn++)
    if (turn % 64 == 0)
      sched_yield();
    else
      _mm_pause();
}

void help(Seat &owner) {
  if (!any(owner.unclaimed.load(std::memory_order_relaxed))) return;
  owner.helpers++;
  if (any(owner.unclaimed)) {  // still, now that the owner cannot go on without us
    Tasks tasks{owner.unclaimed, true};
    try {
      owner.work(owner.context, tasks);
    } catch (const std::bad_alloc &) {
      owner.helper_failed = true;
    }
  }
  owner.helpers--;
}

}  // namespace

struct dqn_team {
  std::vector<Seat> seats;
  alignas(64) std::atomic<int> workers{0};  // the threads that work on jobs of their own
};

dqn_team *dqn_team_new(int seats) { return new dqn_team{std::vector<Seat>(seats)}; }

void dqn_team_free(dqn_team *team) { delete team; }

void dqn_team_add_workers(dqn_team *team, int threads) { team->workers += threads; }

void dqn_team_sit(dqn_team *team, int number) {
  dqn_prepare_thread();
  seat = &team->seats[number];
  // The moments of a dead unit decay into denormals and stay there, which some processors compute a hundred times slower.
  seat->outer_control = _mm_getcsr();
  _mm_setcsr(seat->outer_control | _MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON);
}

void dqn_team_help_and_leave(dqn_team *team) {
  seat->in_task = true;
  wait_until([&] {
    for (Seat &owner : team->seats) help(owner);
    return team->workers == 0;
  });
  seat->in_task = false;
  _mm_setcsr(seat->outer_control);
  seat = nullptr;
}

bool Tasks::claim(int &task) {
  for (uint64_t range = unclaimed; any(range);)
    if (unclaimed.compare_exchange_weak(range, from_back ? range - (uint64_t(1) << 32) : range + 1)) {
      task = from_back ? (range >> 32) - 1 : uint32_t(range);
      return true;
    }
  return false;
}

void share_tasks(int count, void (*work)(const void *, Tasks &), const void *context) {
  Seat &own = *seat;
  if (count <= 1 || own.in_task) {
    std::atomic<uint64_t> unclaimed{uint64_t(count) << 32};
    Tasks tasks{unclaimed, false};
    return work(context, tasks);
  }
  own.work = work, own.context = context, own.in_task = true;
  own.unclaimed = uint64_t(count) << 32;
  bool failed = false;
  try {
    Tasks tasks{own.unclaimed, false};
    work(context, tasks);
  } catch (const std::bad_alloc &) {
    failed = true;
  }
  own.unclaimed = 0;
  wait_until([&] { return own.helpers == 0; });  // they must be gone before the context is
  own.in_task = false;
  if (own.helper_failed.exchange(false) || failed) throw std::bad_alloc();
}

Buffer::Buffer(long floats) : size((floats + 31) / 16 * 16) {
  Seat &own = *seat;
  if (own.buffers == own.scratch.size()) own.scratch.emplace_back();
  Seat::Scratch &room = own.scratch[own.buffers];
  if (room.size < size) {
    room.data.reset(static_cast<float *>(aligned_alloc(64, size * sizeof(float))));
    room.size = room.data ? size : 0;
    if (!room.data) throw std::bad_alloc();
  }
  data = room.data.get();
  own.buffers++;
}

Buffer::~Buffer() { seat->buffers--; }

void Buffer::clear() const { std::memset(data, 0, size * sizeof(float)); }
