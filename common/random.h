#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace gourmet {

/// Names a random number. Keys derive from one another, so a draw depends on what it is for and on nothing else: not
/// on the process that makes it, nor on the draws before it. Changing this arithmetic changes every run's data order.
class RandomKey {
 public:
  constexpr explicit RandomKey(uint64_t seed) : bits_(mix(seed)) {}

  [[nodiscard]] constexpr RandomKey with(uint64_t part) const { return RandomKey(bits_ ^ mix(~part)); }
  [[nodiscard]] constexpr RandomKey with(std::string_view name) const {
    RandomKey key = with(name.size());
    for (const char c : name) key = key.with(static_cast<unsigned char>(c));
    return key;
  }

  constexpr uint64_t bits() const { return bits_; }
  /// Uniform in [0, 1).
  constexpr double uniform() const { return static_cast<double>(bits_ >> 11) * 0x1p-53; }
  /// Uniform in [0, bound).
  constexpr uint64_t below(uint64_t bound) const { return bits_ % bound; }

  /// Element `index` of this key's permutation of [0, size), in constant time and space.
  uint64_t permute(uint64_t index, uint64_t size) const;
  /// The same for many, in place. It is several times faster.
  void permute(std::span<uint64_t> indices, uint64_t size) const;

 private:
  /// The SplitMix64 step (Steele, Lea and Flood 2014).
  static constexpr uint64_t mix(uint64_t x) {
    x += 0x9e3779b97f4a7c15;
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
    x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
    return x ^ (x >> 31);
  }

  uint64_t bits_;
};

}  // namespace gourmet
