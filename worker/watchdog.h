#pragma once

#include <thread>

#include "common/config.pb.h"
#include "sharding/world.h"
#include "worker/phases.h"

namespace gourmet {

/// Until there is a coordinator to send pulses to: ends the process unless the result goes away within the stall
/// timeout.
std::jthread limit_start_up(const World& world, const Config& config);

/// A thread that sends the rank's pulse to the coordinator. If a rank or the coordinator goes silent, or all are stuck,
/// one watchdog says why and ends its process; the launcher then ends the others. It runs until the result goes away.
std::jthread start_watchdog(const World& world, const Config& config, const std::string& endpoint,
                            const PhaseClock& clock);

}  // namespace gourmet
