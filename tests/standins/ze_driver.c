// A Level Zero driver with one GPU, for the real loader to load. TEST_ZE_DRIVER picks how it acts:
//   ok          the GPU can be debugged        no-attach   it is listed, but takes no debugger
//   switch-off  initialising with ZET_ENABLE_PROGRAM_DEBUGGING=1 fails, as Intel's driver does
//   crash, hang
#include <level_zero/ze_ddi.h>
#include <level_zero/zet_ddi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int variable_is(const char* name, const char* expected) {
    const char* value = getenv(name);
    return value != NULL && strcmp(value, expected) == 0;
}

static int acts(const char* manner) {
    return variable_is("TEST_ZE_DRIVER", manner);
}

static ze_result_t initialise(ze_init_flags_t flags) {
    (void)flags; // @init
    if (acts("crash")) {
        abort();
    }
    while (acts("hang")) {
        pause();
    }
    return acts("switch-off") && variable_is("ZET_ENABLE_PROGRAM_DEBUGGING", "1")
               ? ZE_RESULT_ERROR_DEPENDENCY_UNAVAILABLE
               : ZE_RESULT_SUCCESS;
}

static char object[4096];

static ze_result_t get_drivers(uint32_t* count, ze_driver_handle_t* drivers) {
    *count = 1;
    if (drivers != NULL) {
        *drivers = (ze_driver_handle_t)object;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_devices(ze_driver_handle_t driver, uint32_t* count,
                               ze_device_handle_t* devices) {
    *count = 1;
    if (devices != NULL) {
        *devices = (ze_device_handle_t)driver;
    }
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_properties(ze_device_handle_t device, ze_device_properties_t* properties) {
    (void)device;
    properties->type = ZE_DEVICE_TYPE_GPU;
    snprintf(properties->name, sizeof properties->name, "Test GPU");
    return ZE_RESULT_SUCCESS;
}

static ze_result_t get_debug_properties(zet_device_handle_t device,
                                        zet_device_debug_properties_t* properties) {
    (void)device;
    properties->flags = acts("no-attach") ? 0 : ZET_DEVICE_DEBUG_PROPERTY_FLAG_ATTACH;
    return ZE_RESULT_SUCCESS;
}

// NOLINTBEGIN(readability-identifier-naming): the loader looks these up.

// gdb-oneapi's hidden breakpoint on this name also lands in Intel's driver.
ze_result_t zeContextCreate(ze_driver_handle_t hDriver, const ze_context_desc_t* desc,
                            ze_context_handle_t* phContext) {
    (void)desc;
    *phContext = (ze_context_handle_t)hDriver;
    return ZE_RESULT_SUCCESS;
}

#define TABLE(function, Table, ...)                                                                \
    ze_result_t function(ze_api_version_t version, Table* pDdiTable) {                             \
        (void)version;                                                                             \
        *pDdiTable = (Table){__VA_ARGS__};                                                         \
        return ZE_RESULT_SUCCESS;                                                                  \
    }

// NOLINTNEXTLINE(bugprone-macro-parentheses)
TABLE(zeGetGlobalProcAddrTable, ze_global_dditable_t, .pfnInit = initialise)
TABLE(zeGetDriverProcAddrTable, ze_driver_dditable_t, .pfnGet = get_drivers)
TABLE(zeGetDeviceProcAddrTable, ze_device_dditable_t, .pfnGet = get_devices,
      .pfnGetProperties = get_properties)
TABLE(zetGetDeviceProcAddrTable, zet_device_dditable_t,
      .pfnGetDebugProperties = get_debug_properties)

// NOLINTEND(readability-identifier-naming)

/// Old loaders need a function for every table, so the build makes the missing ones aliases of
/// this.
ze_result_t empty_table(void) {
    return ZE_RESULT_SUCCESS;
}
