#pragma once

#include "tests/support/workspace.h"

namespace offload::test {

/// A sysroot with an Intel Max GPU, the test driver under the real Level Zero loader, and stock gdb
/// standing in for gdb-oneapi. At first the machine is set up correctly for debugging.
class IntelMachine : public Workspace {
protected:
    IntelMachine() {
        add_card("card0", "0x0bda", "prelim_enable_eu_debug", "1");
        write("root/dev/dri/renderD128", "");
        std::filesystem::create_directory(path("oneapi"));
        std::filesystem::create_symlink(*find_program(gdb_under_test()), path("oneapi/gdb-oneapi"));
        std::filesystem::create_symlink("/bin/true", path("oneapi/gdbserver-ze"));
        environment_["PATH"] =
            path("oneapi").string() + ":" + environment_value("PATH").value_or("");
        environment_["ZE_ENABLE_ALT_DRIVERS"] = built("libze_intel_gpu.so.1");
    }

    void add_card(const std::string& name, const std::string& id, const std::string& debug_switch,
                  const std::string& value) const {
        const std::string card = "root/sys/class/drm/" + name;
        write(card + "/device/vendor", "0x8086\n");
        write(card + "/device/device", id + "\n");
        write(card + "/device/uevent",
              contains(debug_switch, "eudebug") ? "DRIVER=xe\n" : "DRIVER=i915\n");
        write(card + "/device/drm/renderD128", "");
        if (!debug_switch.empty()) {
            write(card + "/" + debug_switch, value + "\n");
        }
    }

    void turn_switch_off() {
        add_card("card0", "0x0bda", "prelim_enable_eu_debug", "0");
        environment_["TEST_ZE_DRIVER"] = "switch-off";
    }
};

} // namespace offload::test
