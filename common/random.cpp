#include "common/random.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

namespace gourmet {

uint64_t RandomKey::permute(uint64_t index, uint64_t size) const {
  permute({&index, 1}, size);
  return index;
}

// A Feistel network permutes the next power of four; walking its cycle until the value is in range permutes [0, size).
// Each round is done for all values before the next, so that their multiplications overlap.
void RandomKey::permute(std::span<uint64_t> indices, uint64_t size) const {
  constexpr uint64_t kRounds = 6;
  const int half_bits = std::max(2, (static_cast<int>(std::bit_width(size - 1)) + 1) / 2);
  const uint64_t half_mask = (uint64_t{1} << half_bits) - 1;
  std::vector<uint64_t*> walking(indices.size());
  std::iota(walking.begin(), walking.end(), indices.data());
  while (!walking.empty()) {
    for (uint64_t round = 0; round < kRounds; ++round) {
      for (uint64_t* index : walking) {
        const uint64_t right = *index & half_mask;
        *index = right << half_bits | (*index >> half_bits ^ (with(right * kRounds + round).bits() & half_mask));
      }
    }
    std::erase_if(walking, [&](const uint64_t* index) { return *index < size; });
  }
}

}  // namespace gourmet
