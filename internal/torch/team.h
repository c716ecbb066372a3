// How a kernel shares its work among threads. It cuts that into tasks by the shapes alone, and each task writes results
// of its own. So no result depends on how many threads there are, or on which took what.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

// One thread's view of some tasks. Their owner takes them from the front and its helpers from the back, so that each
// tends to get the data that it had in the kernel before.
struct Tasks {
  std::atomic<uint64_t> &unclaimed;  // the first in the low half, and the end in the high half
  bool from_back;

  bool claim(int &task);
};

void share_tasks(int count, void (*work)(const void *context, Tasks &), const void *context);

// Calls work(tasks) on this thread and on any that is idle, and returns when all the tasks are done.
template <typename Work>
void share(int count, const Work &work) {
  share_tasks(count, [](const void *context, Tasks &tasks) { (*static_cast<const Work *>(context))(tasks); }, &work);
}

// Calls work(from, to) for the ranges of some length that make up 0 … n − 1.
template <typename Work>
void share_ranges(long n, long length, const Work &work) {
  if (n <= length) return work(0, n);
  share((n + length - 1) / length, [&](Tasks &tasks) {
    for (int i; tasks.claim(i);) work(i * length, std::min(n, (i + 1) * length));
  });
}

// Scratch floats that start on a cache line, and may be read a vector past their end. A thread's buffers must end in
// the reverse order of their making. The next kernel's then get the same memory, which is still in the cache.
class Buffer {
 public:
  explicit Buffer(long size);
  Buffer(const Buffer &) = delete;
  ~Buffer();

  operator float *() const { return data; }
  void clear() const;

 private:
  long size;
  float *data;
};
