#include "common/random.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace gourmet {

// A Feistel network permutes the next power of four; walking its cycle until the value is in range permutes [0, size).
uint64_t RandomKey::permute(uint64_t index, uint64_t size) const {
  constexpr uint64_t kRounds = 6;
  const int half_bits = std::max(2, (static_cast<int>(std::bit_width(size - 1)) + 1) / 2);
  const uint64_t half_mask = (uint64_t{1} << half_bits) - 1;
  do {
    uint64_t left = index >> half_bits;
    uint64_t right = index & half_mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      left = std::exchange(right, left ^ (with(right * kRounds + round).bits() & half_mask));
    }
    index = left << half_bits | right;
  } while (index >= size);
  return index;
}

}  // namespace gourmet
