/*
 * Expands calls.def through ENTRY, once for each call and once more for its per-thread twin:
 *
 *   ENTRY(class, id, name, version, per_thread, use, (parameters), (arguments))
 *
 * where id is the symbol without its "cu". There is no guard, since each use includes this afresh.
 */
#define TWIN_none(...)
#define TWIN_ptsz(class, id, ...) ENTRY(class, id##_ptsz, __VA_ARGS__)
#define TWIN_ptds(class, id, ...) ENTRY(class, id##_ptds, __VA_ARGS__)
#define CALL(class, name, suffix, version, twin, ...)             \
    ENTRY(class, name##suffix, name, version, false, __VA_ARGS__) \
    TWIN_##twin(class, name##suffix, name, version, true, __VA_ARGS__)

#include "hook/calls.def"

#undef CALL
#undef TWIN_none
#undef TWIN_ptsz
#undef TWIN_ptds
#undef ENTRY
