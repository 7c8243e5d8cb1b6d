/* What the library knows of NVTX's interface for tools. It is declared here so that the build needs
 * no NVTX headers; tests/kernels/abi.c holds it against them. */
#ifndef GPUSHIM_PROFILE_NVTX_H
#define GPUSHIM_PROFILE_NVTX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TOOL_PATH_VARIABLE "NVTX_INJECTION64_PATH"

enum {
    TOOL_CALLBACKS_TABLE = 1,

    TOOL_CORE_MODULE = 1,
    TOOL_PUSH_EVENT = 8,
    TOOL_PUSH_ASCII = 9,
    TOOL_PUSH_WIDE = 10,
    TOOL_POP = 11,

    TOOL_DOMAIN_MODULE = 5,
    TOOL_DOMAIN_PUSH = 4,
    TOOL_DOMAIN_POP = 5,
    TOOL_REGISTER_ASCII = 10,
    TOOL_REGISTER_WIDE = 11,
    TOOL_CREATE_ASCII = 12,
    TOOL_CREATE_WIDE = 13,

    TOOL_MESSAGE_ASCII = 1,
    TOOL_MESSAGE_WIDE = 2,
    TOOL_MESSAGE_REGISTERED = 3,
};

struct tool_event {
    uint16_t version;
    uint16_t size;
    uint8_t unused[28];
    int32_t message_type;
    const void *message;
};

typedef void (*tool_function)(void);

struct tool_callbacks {
    size_t size;
    int (*module_slots)(int module, tool_function ***slots, unsigned *count);
};

typedef const void *tool_table_getter(uint32_t table);

/* Puts the library's functions into one copy of NVTX; every binary that uses NVTX has its own. */
bool nvtx_attach(tool_table_getter *get_table);

#endif
