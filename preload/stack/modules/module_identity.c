/* What a report needs to find a module's file again: its absolute path and its build id. */
#include "collector/base/pages.h"
#include "collector/frames/frames.h"
#include "common/system.h"
#include "common/text.h"
#include "preload/stack/modules/modules.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/auxv.h>

static struct capture_text find_build_id(struct cursor notes, size_t alignment)
{
    while (!notes.failed && cursor_left(&notes)) {
        uint64_t name_bytes = cursor_unsigned(&notes, 4), bytes = cursor_unsigned(&notes, 4);
        uint64_t type = cursor_unsigned(&notes, 4);
        struct cursor name = cursor_take(&notes, name_bytes);
        cursor_take(&notes, -(uintptr_t)notes.next % alignment);
        struct cursor content = cursor_take(&notes, bytes);
        if (!notes.failed && type == NT_GNU_BUILD_ID && name_bytes == sizeof ELF_NOTE_GNU &&
            memcmp(name.next, ELF_NOTE_GNU, name_bytes) == 0)
            return (struct capture_text){(const char *)content.next, bytes};
        cursor_take(&notes, -(uintptr_t)notes.next % alignment);
    }
    return (struct capture_text){0};
}

static struct capture_text build_id_of(const struct module *module)
{
    struct capture_text id = {0};
    for (size_t i = 0; i < module->segment_count && !id.length; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_NOTE)
            continue;
        struct cursor rest = module_cursor(module, module->bias + segment->p_vaddr);
        id = find_build_id(cursor_take(&rest, segment->p_filesz), segment->p_align == 8 ? 8 : 4);
    }
    return id;
}

/* Returns the length of the target, or 0. */
static size_t read_proc_link(const char *link, char *path)
{
    static const char deleted[] = " (deleted)";
    long length = SYS(readlinkat, AT_FDCWD, link, path, PATH_MAX), suffix = sizeof deleted - 1;
    if (length > suffix && memcmp(path + length - suffix, deleted, suffix) == 0)
        length -= suffix;
    return length > 0 ? length : 0;
}

/* The kernel names a mapping by its exact range. That of the first segment ends with the segment,
 * or with a later one that has the same permissions. */
static size_t mapped_path(const struct module *module, char *path)
{
    size_t length = 0;
    for (size_t i = 0; i < module->segment_count && !length; i++) {
        const ElfW(Phdr) *segment = &module->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        uintptr_t end = module->bias + segment->p_vaddr + segment->p_filesz;
        TEXT_BUFFER(link, 64);
        text_format(&link, "/proc/self/map_files/%x-%x", page_of(module->start),
                    page_round_up(end));
        length = read_proc_link(link.bytes, path);
    }
    return length;
}

/* The last resort, which is wrong if the program has changed directory since the load. */
static struct capture_text in_working_directory(const char *name, char *path)
{
    size_t name_length = strlen(name);
    long length = name[0] == '/' ? -1 : SYS(getcwd, path, PATH_MAX);
    if (length <= 0 || length + name_length > PATH_MAX)
        return (struct capture_text){name, name_length};
    path[length - 1] = '/';
    memcpy(path + length, name, name_length); // NOLINT(bugprone-not-null-terminated-result)
    return (struct capture_text){path, length + name_length};
}

static struct capture_text path_of(const struct module *module, bool is_program, char *path)
{
    const char *name = module->map->l_name;
    /* The kernel's own module, the vDSO, has a name without a folder. */
    if (!is_program && (name[0] == '/' || module->start == getauxval(AT_SYSINFO_EHDR)))
        return (struct capture_text){name, strlen(name)};

    /* Without a base, the loader itself was run, and is what the kernel knows as the program. */
    size_t length = 0;
    if (is_program && getauxval(AT_BASE))
        length = read_proc_link("/proc/thread-self/exe", path);
    if (length || (length = mapped_path(module, path)))
        return (struct capture_text){path, length};
    return in_working_directory(is_program ? (const char *)getauxval(AT_EXECFN) : name, path);
}

uint32_t module_intern(const struct module *module, char path[PATH_MAX])
{
    bool is_program = module->map == _r_debug.r_map;
    int saved_errno = errno; /* getauxval sets it where there is no vDSO */
    struct capture_module record = {.path = path_of(module, is_program, path),
                                    .build_id = build_id_of(module),
                                    .is_program = is_program};
    errno = saved_errno;
    return frames_intern_module(&record);
}
