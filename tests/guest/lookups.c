/* Prints what the dynamic loader answers, for comparison with and without the library. It is linked
 * to first.so and second.so but not to the driver, and needs no CUDA header.
 *
 *   lookups SCENARIO [NAME]... */
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 10
#define PER_THREAD 2

typedef void *finder(void *handle, const char *name);
typedef int proc_address(const char *name, void **answer, int version, uint64_t flags, int *status);

void *layer_find(void *handle, const char *name);
void *layer_found_early(void);

static char **names;

static void *open_library(const char *name)
{
    void *handle = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    if (handle)
        return handle;
    printf("%s\n", dlerror());
    exit(EXIT_FAILURE);
}

static void show(const char *what, void *answer)
{
    const char *error = dlerror();
    Dl_info info;
    const char *file = answer && dladdr(answer, &info) ? info.dli_fname : "nothing";
    const char *slash = strrchr(file, '/');
    printf("%s: %s, %s\n", what, slash ? slash + 1 : file, error ? error : "no error");
}

/* For the driver's names, where the answer may be a hook and the message may name the library. */
static void *show_presence(const char *name, void *answer)
{
    const char *error = dlerror();
    const char *reason = error ? strstr(error, "undefined symbol") : "no error";
    printf("%s: %s, %s\n", name, answer ? "found" : "missing", reason ? reason : error);
    return answer;
}

static void *found_before_constructors;

static void look_before_constructors(void)
{
    found_before_constructors = dlsym(RTLD_NEXT, "layer_find");
    if (dlsym(RTLD_DEFAULT, "cuInit"))
        found_before_constructors = NULL;
    dlerror();
}

__attribute__((used,
               section(".preinit_array"))) static void (*preinit)(void) = look_before_constructors;

static void next(void)
{
    finder *from_second = (finder *)layer_find(RTLD_NEXT, "layer_find");
    show("before constructors", found_before_constructors);
    show("in a constructor", layer_found_early());
    show("after the program", dlsym(RTLD_NEXT, "layer_find"));
    show("after first.so", (void *)from_second);
    show("after second.so", from_second(RTLD_NEXT, "layer_find"));
    show("libc after second.so", from_second(RTLD_NEXT, "getpid"));
    show("a driver call after first.so", layer_find(RTLD_NEXT, "cuInit"));
}

static void unrelated(void)
{
    const char *symbols[] = {"cuMemAlloc_v2", "cuGetProcAddress", "cudnnCreate"};
    void *decoy = open_library("decoy.so");
    for (int with_driver = 0; with_driver < 2; with_driver++) {
        for (size_t i = 0; i < sizeof symbols / sizeof *symbols; i++) {
            show(symbols[i], dlsym(decoy, symbols[i]));
            show_presence(symbols[i], dlsym(RTLD_DEFAULT, symbols[i]));
        }
        show_presence("cuInit", dlsym(decoy, "cuInit"));
        show("cuserid", dlsym(RTLD_DEFAULT, "cuserid"));
        open_library("libcuda.so.1");
    }
}

/* Only this program's own search path leads to hidden.so, and only hidden.so has its scope. */
static void scope(void)
{
    finder *from_hidden = (finder *)dlsym(open_library("hidden.so"), "layer_find");
    show("opened", (void *)from_hidden);
    show("from the program", dlsym(RTLD_DEFAULT, "cudnnCreate"));
    show("from the plugin", from_hidden(RTLD_DEFAULT, "cudnnCreate"));
    show("a driver's name from the plugin", from_hidden(RTLD_DEFAULT, "cuMemAlloc_v2"));
}

static void plugin(void)
{
    void *handle = open_library("plugin.so");
    finder *from_plugin = (finder *)dlsym(handle, "layer_find");
    show_presence("from the program", dlsym(RTLD_DEFAULT, "cuInit"));
    show_presence("from the plugin", from_plugin(RTLD_DEFAULT, "cuInit"));
    show_presence("on its handle", dlsym(handle, "cuInit"));
    printf("closed: %d\n", dlclose(handle));
}

static void errors(void)
{
    void *handles[] = {RTLD_DEFAULT, dlopen(NULL, RTLD_NOW), open_library("libcuda.so.1")};
    const char *symbols[] = {"getpid", "no_such_symbol", "cuInit", "cuNoSuchCall", "cu", "c", ""};
    for (size_t i = 0; i < sizeof handles / sizeof *handles; i++) {
        for (size_t j = 0; j < sizeof symbols / sizeof *symbols; j++) {
            errno = EDOM;
            void *answer = dlsym(handles[i], symbols[j]);
            printf("errno %d, ", errno);
            show_presence(symbols[j], answer);
        }
    }
    show("the whole message", dlsym(handles[0], "no_such_symbol"));
}

/* The first CUDA call looks a lot up, and must leave no error behind. */
static void first_call(void)
{
    int (*init)(unsigned) = (int (*)(unsigned))dlsym(open_library("libcuda.so.1"), "cuInit");
    printf("cuInit: %d\n", init(0));
    show("after the first call", NULL);
}

static void offered(void)
{
    void *driver = open_library("libcuda.so.1");
    for (char **name = names; *name; name++)
        show_presence(*name, dlsym(driver, *name));
}

static void not_offered(void)
{
    for (char **name = names; *name; name++)
        show_presence(*name, dlsym(RTLD_DEFAULT, *name));
}

/* The first version of the look-up ignores a fifth argument. */
static proc_address *find_proc_address(void *driver)
{
    void *found = dlsym(driver, "cuGetProcAddress_v2");
    return (proc_address *)(found ? found : dlsym(driver, "cuGetProcAddress"));
}

static void versions(void)
{
    static const int asked[] = {2000,  3020,  4000,  7000,  10000, 10010, 11000, 11030,
                                11040, 11080, 12000, 12030, 12050, 12080, 13000, 14000};
    proc_address *look_up = find_proc_address(open_library("libcuda.so.1"));
    for (char **name = names; *name; name++) {
        for (size_t i = 0; i < 2 * sizeof asked / sizeof *asked; i++) {
            void *answer = NULL;
            int status = -1;
            Dl_info info = {0};
            int result = look_up(*name, &answer, asked[i / 2], i % 2 * PER_THREAD, &status);
            dladdr(answer, &info);
            printf("%s %d %zu: %d %d %d is %s\n", *name, asked[i / 2], i % 2, result, status,
                   answer != NULL, info.dli_sname ? info.dli_sname : "unnamed");
        }
    }
}

static void *find_call(const char *name, const char *symbol, int version)
{
    void *driver = open_library("libcuda.so.1");
    void *answer = NULL;
    if (!strcmp(names[0], "dlsym"))
        return dlsym(driver, symbol);
    find_proc_address(driver)(name, &answer, version, 0, NULL);
    return answer;
}

/* use dlsym|proc */
static void use(void)
{
    int (*init)(unsigned) = find_call("cuInit", "cuInit", 2000);
    int (*retain)(void **, int) =
        find_call("cuDevicePrimaryCtxRetain", "cuDevicePrimaryCtxRetain", 7000);
    int (*enter)(void *) = find_call("cuCtxSetCurrent", "cuCtxSetCurrent", 4000);
    int (*allocate)(uint64_t *, size_t) = find_call("cuMemAlloc", "cuMemAlloc_v2", 3020);
    int (*fill)(uint64_t, unsigned, size_t) = find_call("cuMemsetD32", "cuMemsetD32_v2", 3020);
    int (*fetch)(void *, uint64_t, size_t) = find_call("cuMemcpyDtoH", "cuMemcpyDtoH_v2", 3020);
    int (*release)(uint64_t) = find_call("cuMemFree", "cuMemFree_v2", 3020);
    void *context = NULL;
    int failed = init(0) || retain(&context, 0) || enter(context);

    for (unsigned round = 0; round < ROUNDS && !failed; round++) {
        uint64_t block;
        unsigned word;
        failed = allocate(&block, sizeof word) || fill(block, round, 1) ||
                 fetch(&word, block, sizeof word) || word != round || release(block);
    }
    exit(failed);
}

/* For AddressSanitizer to find. */
static void overflow(void)
{
    volatile char *bytes = malloc(strlen(names[0]));
    if (bytes)
        bytes[strlen(names[0])] = 0;
    free((void *)bytes);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        {"next", next},       {"unrelated", unrelated},     {"scope", scope},
        {"plugin", plugin},   {"errors", errors},           {"first-call", first_call},
        {"offered", offered}, {"not-offered", not_offered}, {"versions", versions},
        {"use", use},         {"overflow", overflow},
    };
    for (size_t i = 0; argc > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        names = argv + 2;
        dlerror();
        scenarios[i].run();
        return EXIT_SUCCESS;
    }
    fprintf(stderr, "usage: lookups SCENARIO [NAME]...\n");
    return 2;
}
