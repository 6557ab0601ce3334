#include "worker/watchdog.h"

#include <condition_variable>
#include <mutex>

#include "common/log.h"
#include "coordinator/roll_call.h"
#include "coordinator/sockets.h"

namespace gourmet {
namespace {

[[noreturn]] void end_process(const std::string& reason) {
  log::failure(UserError("{}", reason));
  // The main thread may be anywhere, so nothing is cleaned up.
  std::_Exit(1);
}

class Watchdog {
 public:
  Watchdog(const World& world, const Config& config, const std::string& endpoint, const PhaseClock& clock)
      : socket_(RunFolder(config.run()), endpoint), clock_(clock), timeout_(config.coordinator().timeout()) {
    request_.mutable_pulse()->set_rank(world.rank());
    request_.mutable_pulse()->set_host(World::host_name());
  }

  void run(const std::stop_token& stop) {
    // The ranks give up in turn, so that one speaks for all. Pulses are counted, since a clock runs on in a suspended
    // job.
    constexpr int kSecondsPerTurn = 5;
    const int turn = std::min(request_.pulse().rank(), 2);
    const double most_unanswered = (timeout_ + turn * kSecondsPerTurn) / kPulseSeconds + 1;
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any pause;
    for (int unanswered = 0; !stop.stop_requested();) {
      unanswered = read_answers() ? 0 : unanswered + 1;
      if (unanswered > most_unanswered) end_process(why_unanswered());
      send_pulse();
      pause.wait_for(lock, stop, std::chrono::duration<double>(kPulseSeconds), [] { return false; });
    }
  }

 private:
  void send_pulse() {
    Pulse& pulse = *request_.mutable_pulse();
    const Phase phase = clock_.phase();
    pulse.set_step(clock_.step());
    pulse.set_phase(name_of(phase).doing);
    pulse.set_phase_order(static_cast<int>(phase));
    socket_.send(request_);
  }

  bool read_answers() {
    bool answered = false;
    while (const std::optional<Reply> reply = socket_.receive({})) {
      host_rank_ = reply->host_rank();
      answered = true;
    }
    return answered;
  }

  std::string why_unanswered() const {
    if (host_rank_.host().empty()) {
      return fmt::format("the coordinator has not answered for {} s; start it and the run again", timeout_);
    }
    return fmt::format("nothing has come for {} s from {}; check that host, and start the run again", timeout_,
                       describe(host_rank_));
  }

  ClientSocket socket_;
  const PhaseClock& clock_;
  int timeout_;
  Request request_;
  Pulse host_rank_;
};

}  // namespace

std::jthread start_watchdog(const World& world, const Config& config, const std::string& endpoint,
                            const PhaseClock& clock) {
  return std::jthread([dog = std::make_unique<Watchdog>(world, config, endpoint, clock)](const std::stop_token& stop) {
    try {
      dog->run(stop);
    } catch (const std::exception& error) {
      end_process(error.what());
    }
  });
}

}  // namespace gourmet
