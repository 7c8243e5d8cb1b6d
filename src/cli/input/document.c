#include "cli/input/document.h"

#include "cli/input/triples.h"
#include "cli/memory.h"
#include "trace/format.h"

#include <errno.h>
#include <fcntl.h>
#include <stdalign.h>
#include <stddef.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BOM "\xef\xbb\xbf"
#define BLANKS " \t\r\n"
#define CHUNK_BYTES MIB
#define MOST_TREE_BYTES (4 * GIB)

static char *read_all(int fd, size_t *length, struct problem *problem)
{
    struct stat file;
    size_t size = fstat(fd, &file) == 0 && file.st_size > 0 ? (size_t)file.st_size : 64 * KIB;
    char *bytes = NULL;
    ssize_t got = 0;
    *length = size > DOCUMENT_MOST_BYTES ? size : 0;
    while (*length <= DOCUMENT_MOST_BYTES) {
        if (!bytes || *length > size) {
            size *= bytes ? 2 : 1;
            bytes = memory_resize(bytes, size + 2, 1);
        }
        got = read(fd, bytes + *length, size + 1 - *length);
        if (got < 0)
            break;
        *length += (size_t)got;
        /* Text has no NUL, so there is no need to see the rest of what has one. */
        if (got == 0 || memchr(bytes + *length - got, '\0', (size_t)got)) {
            bytes[*length] = '\0';
            return bytes;
        }
    }
    if (got < 0)
        refuse(problem, "%s", strerror(errno));
    else
        refuse(problem, "larger than the limit of %llu MiB", DOCUMENT_MOST_BYTES / MIB);
    free(bytes);
    return NULL;
}

char *document_read(const char *path, size_t *length, struct problem *problem)
{
    int fd = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        refuse(problem, "%s", strerror(errno));
        return NULL;
    }
    char *bytes = read_all(fd, length, problem);
    close(fd);
    return bytes;
}

/* A report is thousands of tiny values that all die together, so they are cut from chunks. */
static struct {
    struct chunk {
        struct chunk *older;
        size_t size, used;
        alignas(max_align_t) char bytes[];
    } * newest;
    size_t taken;
} tree;

static void *tree_allocate(size_t size)
{
    size = (size + alignof(max_align_t) - 1) & -alignof(max_align_t);
    if ((tree.taken += size) > MOST_TREE_BYTES)
        return NULL;
    if (!tree.newest || size > tree.newest->size - tree.newest->used) {
        size_t room = size > CHUNK_BYTES ? size : CHUNK_BYTES;
        struct chunk *chunk = memory_resize(NULL, 1, sizeof *chunk + room);
        *chunk = (struct chunk){.older = tree.newest, .size = room};
        tree.newest = chunk;
    }
    tree.newest->used += size;
    return tree.newest->bytes + tree.newest->used - size;
}

static void tree_keep(void *block)
{
    (void)block;
}

static void tree_clear(void)
{
    while (tree.newest && tree.newest->older) {
        struct chunk *older = tree.newest->older;
        free(tree.newest);
        tree.newest = older;
    }
    if (tree.newest)
        tree.newest->used = 0;
    tree.taken = 0;
}

/* The value of a \uXXXX escape, or -1. */
static long escape_at(const char *text)
{
    char digits[5] = "";
    if (text[0] != '\\' || text[1] != 'u' || strnlen(text, 6) < 6)
        return -1;
    memcpy(digits, text + 2, 4);
    return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/* Moves past an escape. One for NUL or for half a surrogate pair becomes U+FFFD. */
static char *mend_escape(char *text)
{
    long unit = escape_at(text);
    if (unit < 0)
        return text + (text[1] ? 2 : 1);
    if (unit >> 10 == 0xd800 >> 10 && escape_at(text + 6) >> 10 == 0xdc00 >> 10)
        return text + 12;
    for (size_t i = 0; i < 4 && (unit == 0 || unit >> 11 == 0xd800 >> 11); i++)
        text[2 + i] = "fffd"[i];
    return text + 6;
}

struct survey {
    bool is_too_deep, is_open, is_ascii;
};

static struct survey survey(char *text)
{
    long depth = 0;
    bool in_string = false;
    unsigned char seen = 0;
    while (*text && depth <= DOCUMENT_MOST_DEPTH) {
        char c = *text;
        seen |= (unsigned char)c;
        if (c == '"')
            in_string = !in_string;
        else if (!in_string)
            depth += (c == '[' || c == '{') - (c == ']' || c == '}');
        text = c == '\\' ? mend_escape(text) : text + 1;
    }
    return (struct survey){depth > DOCUMENT_MOST_DEPTH, depth > 0, seen < 0x80};
}

static size_t bom_length(const char *text)
{
    return strncmp(text, BOM, strlen(BOM)) == 0 ? strlen(BOM) : 0;
}

bool document_is_trace(const char *bytes, size_t length)
{
    return length >= TRACE_MAGIC_SIZE && memcmp(bytes, TRACE_MAGIC, TRACE_MAGIC_SIZE) == 0;
}

bool document_opens_object(const char *text)
{
    text += bom_length(text);
    return text[strspn(text, BLANKS)] == '{';
}

static bool starts_like_json(const char *text, size_t length, struct problem *problem)
{
    const char *first = text + strspn(text, BLANKS);
    if (first == text + length)
        return refuse(problem, "the file is empty");
    if (strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0)
        return refuse(problem, "the file is in UTF-16; save it as UTF-8");
    if (strncmp(text, "\x1f\x8b", 2) == 0)
        return refuse(problem, "the file is compressed; unpack it with gunzip");
    if (document_is_trace(text, length))
        return refuse(problem, "not a gpushim report: it is a trace, which 'gpushim trace' reads");
    if (strlen(text) < length)
        return refuse(problem, "not a gpushim report: it holds binary data");
    if (*first != '{' && *first != '[')
        return refuse(problem, "not a gpushim report: it is not a JSON object");
    return true;
}

static json_t *load(char *text, bool is_open, struct problem *problem)
{
    json_error_t error;
    triples_lift(text);
    size_t length = strlen(text);
    tree_clear();
    json_set_alloc_funcs(tree_allocate, tree_keep);
    json_t *root = json_loadb(text, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    json_set_alloc_funcs(malloc, free);
    if (root)
        return root;
    if (tree.taken > MOST_TREE_BYTES)
        refuse(problem, "it holds more values than fit in %llu GiB", MOST_TREE_BYTES / GIB);
    else if (is_open && (size_t)error.position + strspn(text + error.position, BLANKS) >= length)
        refuse(problem, "the file is cut off, at line %d", error.line);
    else
        refuse(problem, "not valid JSON: line %d: %s", error.line, error.text);
    return NULL;
}

json_t *document_parse(char *bytes, size_t length, struct problem *problem)
{
    size_t skipped = bom_length(bytes);
    char *text = bytes + skipped;
    if (!starts_like_json(text, length - skipped, problem))
        return NULL;
    struct survey found = survey(text);
    if (found.is_too_deep) {
        refuse(problem, "nested more than %d levels deep", DOCUMENT_MOST_DEPTH);
        return NULL;
    }
    char *mended = found.is_ascii ? NULL : string_as_utf8(text);
    json_t *root = load(mended ? mended : text, found.is_open, problem);
    free(mended);
    return root;
}
