#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <vector>

#include <c10/util/Exception.h>

constexpr size_t huge_page = 2 << 20;

// The memory of recorded work. It never moves or shrinks, so a recording may keep its addresses. Recordings that run one at
// a time may share an arena, since each leaves its results in lasting tensors.
class Arena {
 public:
  ~Arena() {
    for (char *chunk : chunks) free(chunk);
  }

  // Returns the lowest gap that is wide enough, so that the memory in use stays small, and in the cache.
  char *take(size_t bytes) {
    bytes = in_lines(bytes);
    auto gap = std::find_if(gaps.begin(), gaps.end(), [&](auto gap) { return gap.second >= bytes; });
    if (gap == gaps.end()) gap = grow(bytes);
    const auto [start, size] = *gap;
    gaps.erase(gap);
    if (size > bytes) gaps[start + bytes] = size - bytes;
    return start;
  }

  void give_back(char *start, size_t bytes) {
    const auto gap = gaps.emplace(start, in_lines(bytes)).first;
    join_next(gap);
    if (gap != gaps.begin()) join_next(std::prev(gap));
  }

 private:
  using Gaps = std::map<char *, size_t>;  // their sizes, by where they start
  Gaps gaps;
  std::vector<char *> chunks;

  static size_t in_lines(size_t bytes) { return bytes / 64 * 64 + 64; }

  void join_next(Gaps::iterator gap) {
    const auto next = std::next(gap);
    if (next == gaps.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    gaps.erase(next);
  }

  // Only the part of a chunk that is used takes memory.
  Gaps::iterator grow(size_t bytes) {
    const size_t size = std::max(bytes / huge_page + 1, size_t(32)) * huge_page;
    char *chunk = static_cast<char *>(aligned_alloc(huge_page, size));
    TORCH_CHECK(chunk, "can't allocate memory: ", size, " bytes");
    if (size > 2 * huge_page) madvise(chunk + huge_page, size - huge_page, MADV_HUGEPAGE);  // a small net needs only a part of the first
    chunks.push_back(chunk);
    return gaps.emplace(chunk, size).first;
  }
};
