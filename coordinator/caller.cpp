#include "coordinator/caller.h"

#include <fstream>
#include <thread>

#include "common/errors.h"
#include "common/process.h"
#include "common/stopwatch.h"

namespace gourmet {

std::optional<Reply> Caller::call(const Request& request, const std::string& stages_digest) {
  constexpr std::chrono::milliseconds kBetweenLooks{200};
  // A request is lost if its connection breaks. Each wait is longer, in case the coordinator is only busy.
  double seconds_to_resend = 20;
  if (socket_) socket_->send(request);
  for (Stopwatch waiting, since_sent; waiting.seconds() < timeout_seconds_;) {
    if (socket_) {
      if (auto reply = socket_->receive(kBetweenLooks)) return reply;
    }
    const std::optional<CoordinatorAddress> address = read_address(run_);
    const bool known = address && address->instance() == address_.instance();
    if (address && !address->finished_stages().empty()) {
      if (known || address->finished_stages() == stages_digest) return std::nullopt;
    } else if (address && !address->only_from_host().empty() &&
               (for_other_hosts_ || address->only_from_host() != this_host())) {
      std::ofstream(run_.knock()).close();
    } else if (address && (!known || since_sent.seconds() > seconds_to_resend)) {
      if (known) seconds_to_resend *= 2;
      address_ = *address;
      socket_.emplace(run_, address_.endpoint()).send(request);
      since_sent.restart();
    }
    if (!socket_) std::this_thread::sleep_for(kBetweenLooks);
  }
  throw UserError(
      "no coordinator of {} answered for {} s; is the run going? If this host knows its host by another name, set "
      "coordinator.host to that",
      run_.root(), timeout_seconds_);
}

}  // namespace gourmet
