#pragma once

#include "server/contracts/messages.h"

#include <memory>
#include <mutex>

struct Dwfl;

namespace offload::server {

/// Looks host addresses up in their files' debug info, which it keeps open.
class Locator {
public:
    LocateReply locate(const LocateRequest& request);

private:
    std::mutex mutex_;
    std::map<std::string, std::shared_ptr<Dwfl>> files_;
};

} // namespace offload::server
