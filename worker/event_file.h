#pragma once

#include <fstream>
#include <map>

#include "common/files.h"

namespace gourmet {

namespace events {
class Event;
}

/// Curves for TensorBoard. Each start of the ranks has a file of its own.
class EventFile {
 public:
  /// TensorBoard forgets what earlier files say of `first_step` and later ones.
  EventFile(const fs::path& folder, int64_t first_step);

  void add(int64_t step, const std::map<std::string, double>& scalars);

 private:
  void write(events::Event& event);

  fs::path path_;
  std::ofstream file_;
};

}  // namespace gourmet
