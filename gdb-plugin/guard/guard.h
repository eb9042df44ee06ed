#pragma once

#include "gdb-plugin/core/loader.h"
#include "gdb-plugin/guard/anchored.h"
#include "gdb-plugin/guard/parked.h"
#include "gdb-plugin/guard/pending.h"

namespace offload::plugin {

/// Keeps the user's breakpoints working when their code is unloaded and loaded again.
class Guard {
public:
    explicit Guard(Loader& loader);

private:
    void on_unloading();
    void on_change();

    Modules modules_;
    Parked parked_;
    Pending pending_;
    Anchored anchored_{modules_};
    bool running_ = false;
};

} // namespace offload::plugin
