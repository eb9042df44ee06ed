#pragma once

#include "server/contracts/messages.h"

#include <memory>
#include <mutex>

struct Dwfl;

namespace offload::server {

/// Finds the source lines of addresses in the host's code. It keeps each file's debug info open for
/// later requests.
class Locator {
public:
    LocateReply locate(const LocateRequest& request);

private:
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Dwfl>> files_;
};

} // namespace offload::server
