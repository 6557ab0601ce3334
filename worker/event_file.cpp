#include "worker/event_file.h"

#include <absl/crc/crc32c.h>

#include <bit>
#include <chrono>

#include "common/errors.h"
#include "worker/events.pb.h"

namespace gourmet {
namespace {

double unix_time() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

template <class Number>
std::string little_endian(Number value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// A record is two of these: its length, then its content.
std::string with_masked_checksum(const std::string& bytes) {
  constexpr uint32_t kMask = 0xa282ead8;
  return bytes + little_endian(std::rotr(static_cast<uint32_t>(absl::ComputeCrc32c(bytes)), 15) + kMask);
}

}  // namespace

// TensorBoard reads the files in the order of their names.
EventFile::EventFile(const fs::path& folder, int64_t first_step)
    : path_(folder / fmt::format("events.out.tfevents.{:.3f}", unix_time())) {
  fs::create_directories(folder);
  file_.open(path_, std::ios::binary);
  events::Event version;
  version.set_file_version("brain.Event:2");
  write(version);
  events::Event start;
  start.set_step(first_step);
  start.mutable_session_log()->set_status(events::Event::SessionLog::START);
  write(start);
}

void EventFile::add(int64_t step, const std::map<std::string, double>& scalars) {
  events::Event event;
  event.set_step(step);
  for (const auto& [tag, value] : scalars) {
    events::Event::Summary::Value& entry = *event.mutable_summary()->add_value();
    entry.set_tag(tag);
    entry.set_simple_value(static_cast<float>(value));
  }
  write(event);
}

void EventFile::write(events::Event& event) {
  event.set_wall_time(unix_time());
  const std::string bytes = event.SerializeAsString();
  file_ << with_masked_checksum(little_endian<uint64_t>(bytes.size())) << with_masked_checksum(bytes) << std::flush;
  if (!file_) throw UserError("cannot write {}; is the disk full?", path_);
}

}  // namespace gourmet
