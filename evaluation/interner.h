#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <vector>

namespace gourmet::evaluation {

/// Numbers keys 0, 1, 2... in the order of their first appearance. The table is flat and sized once, because a
/// node-based map would spend most of a score's time in the allocator.
template <class Key>
class Interner {
 public:
  static constexpr uint32_t kAbsent = UINT32_MAX;

  /// For at most `capacity` different keys.
  explicit Interner(size_t capacity) : slots_(std::bit_ceil(2 * capacity + 2), kAbsent) { keys_.reserve(capacity); }

  uint32_t add(const Key& key) {
    uint32_t& number = slots_[slot_of(key)];
    if (number == kAbsent) {
      number = keys_.size();
      keys_.push_back(key);
    }
    return number;
  }

  uint32_t find(const Key& key) const { return slots_[slot_of(key)]; }

 private:
  size_t slot_of(const Key& key) const {
    // std::hash leaves integers as they are; the top bits of this product depend on all of theirs.
    size_t slot = (std::hash<Key>{}(key) * 0x9e3779b97f4a7c15) >> (64 - std::countr_zero(slots_.size()));
    while (slots_[slot] != kAbsent && keys_[slots_[slot]] != key) slot = (slot + 1) & (slots_.size() - 1);
    return slot;
  }

  std::vector<uint32_t> slots_;
  std::vector<Key> keys_;
};

}  // namespace gourmet::evaluation
