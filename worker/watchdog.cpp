#include "worker/watchdog.h"

#include <condition_variable>
#include <mutex>

#include "common/log.h"
#include "common/process.h"
#include "coordinator/roll_call.h"
#include "coordinator/sockets.h"

namespace gourmet {
namespace {

[[noreturn]] void end_process(const std::string& reason) {
  log::failure(UserError("{}", reason));
  // The main thread may be anywhere, so nothing is cleaned up.
  std::_Exit(1);
}

/// The ranks give up in turn, so that one speaks for all. Pulses are counted, since a clock runs on in a suspended job.
double pulses_to_wait(int seconds, int rank) {
  constexpr double kSecondsPerTurn = 5;
  return (seconds + std::min(rank, 2) * kSecondsPerTurn) / kPulseSeconds + 1;
}

void each_pulse(const std::stop_token& stop, const std::function<void()>& action) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  for (std::condition_variable_any pause; !stop.stop_requested();) {
    action();
    pause.wait_for(lock, stop, std::chrono::duration<double>(kPulseSeconds), [] { return false; });
  }
}

class Watchdog {
 public:
  Watchdog(const World& world, const Config& config, const std::string& endpoint, const PhaseClock& clock)
      : socket_(RunFolder(config.run()), endpoint), clock_(clock), timeout_(config.coordinator().timeout()) {
    request_.mutable_pulse()->set_rank(world.rank());
    request_.mutable_pulse()->set_host(this_host());
  }

  void run(const std::stop_token& stop) {
    const double most_unanswered = pulses_to_wait(timeout_, request_.pulse().rank());
    each_pulse(stop, [&, unanswered = 0]() mutable {
      unanswered = read_answers() ? 0 : unanswered + 1;
      if (unanswered > most_unanswered) end_process(why_unanswered());
      send_pulse();
    });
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
    return explain_silence(host_rank_, timeout_);
  }

  ClientSocket socket_;
  const PhaseClock& clock_;
  int timeout_;
  Request request_;
  Pulse host_rank_;
};

}  // namespace

std::jthread limit_start_up(const World& world, const Config& config) {
  return std::jthread([rank = world.rank(), seconds = config.job().stall_timeout()](const std::stop_token& stop) {
    each_pulse(stop, [&, left = pulses_to_wait(seconds, rank)]() mutable {
      if (--left >= 0) return;
      end_process(
          fmt::format("rank {} ({}) has been starting for {} s; check the hosts and the file system or, if they are "
                      "only slow, raise job.stall_timeout",
                      rank, this_host(), seconds));
    });
  });
}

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
