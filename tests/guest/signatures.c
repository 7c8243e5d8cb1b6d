/* Compiles only if each entry of calls.def has the type that NVIDIA gives to that name at that
 * version, and to that symbol. Headers before CUDA 13 lack some, so they check nothing. */
#define __CUDA_API_VERSION_INTERNAL /* keeps the older ABIs, and each symbol under its own name */
#include "hook/calls.h"

#if CUDA_VERSION >= 13000
#include <cudaTypedefs.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

/* A per-thread twin is no older than CUDA 7. */
#define BEFORE_7000_2000 ~, 7000
#define BEFORE_7000_3020 ~, 7000
#define BEFORE_7000_4000 ~, 7000
#define SECOND(first, second, ...) second
#define APPLY(macro, ...) macro(__VA_ARGS__)
#define TWIN_VERSION(version) APPLY(SECOND, BEFORE_7000_##version, version, ~)

#define SAME(id, type) \
    _Static_assert(__builtin_types_compatible_p(id##_call *, type), "cu" #id " is not a " #type);
#define AS_DECLARED(id, name, version, twin) \
    SAME(id, PFN_cu##name##_v##version##twin) SAME(id, __typeof__(&cu##id))
#define EXPANDED(...) AS_DECLARED(__VA_ARGS__)

#define TWIN_none(...)
#define TWIN_ptsz(id, name, version) EXPANDED(id##_ptsz, name, TWIN_VERSION(version), _ptsz)
#define TWIN_ptds(id, name, version) EXPANDED(id##_ptds, name, TWIN_VERSION(version), _ptds)
#define CALL(class, name, suffix, version, twin, ...) \
    AS_DECLARED(name##suffix, name, version, ) TWIN_##twin(name##suffix, name, version)

#define ONLY_DECLARED_CALLS
#include "hook/calls.def"
#endif
