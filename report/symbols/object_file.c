#include "report/symbols/object_file.h"

#include "report/base/words.h"
#include "report/symbols/debug_info.h"
#include "report/symbols/symbols.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEBUG_ROOT "/usr/lib/debug"

struct elf_file {
    Elf *elf;
    int descriptor;
    char *path;
};

struct object_file {
    struct run *run;
    const struct module *module;
    struct elf_file image, debug, shared_debug;
    bool has_changed, has_warned, has_functions;
    Dwarf *dwarf, *shared_dwarf;
    struct debug_info info;
    struct ranges functions; /* of the symbol tables; the items are names */
};

static void elf_file_close(struct elf_file *file)
{
    if (file->elf) {
        elf_end(file->elf);
        if (file->descriptor >= 0)
            close(file->descriptor);
    }
    free(file->path);
    *file = (struct elf_file){0};
}

/* A process can have more modules than we may have descriptors. The mapping stays. */
static void release_descriptor(struct elf_file *file)
{
    if (file->elf && elf_cntl(file->elf, ELF_C_FDREAD) == 0) {
        close(file->descriptor);
        file->descriptor = -1;
    }
}

/* Takes over `path`. A capture chooses it, so only a regular file is opened. */
static struct elf_file elf_file_open(char *path)
{
    struct stat status;
    bool is_file = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    struct elf_file file = {NULL, is_file ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1,
                            path};
    if (file.descriptor >= 0 && !(file.elf = elf_begin(file.descriptor, ELF_C_READ_MMAP, NULL)))
        close(file.descriptor);
    if (elf_kind(file.elf) != ELF_K_ELF)
        elf_file_close(&file);
    return file;
}

static bool has_build_id(struct run *run, Elf *elf, const char *wanted)
{
    const void *bytes = NULL;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    return strcmp(build_id_text(run, bytes, MAX(length, 0)), wanted) == 0;
}

static struct elf_file open_by_build_id(struct run *run, const char *build_id)
{
    const char *roots[] = {run->sysroot, ""};
    for (int i = 0; i < (*run->sysroot ? 2 : 1) && *build_id; i++) {
        struct elf_file file = elf_file_open(string_printf(
            "%s" DEBUG_ROOT "/.build-id/%.2s/%s.debug", roots[i], build_id, build_id + 2));
        if (file.elf && has_build_id(run, file.elf, build_id))
            return file;
        elf_file_close(&file);
    }
    return (struct elf_file){0};
}

/* Under the sysroot, then by its name alone at the sysroot's top, then on this machine. */
static void open_image(struct object_file *file, const char **directory_root)
{
    const char *sysroot = file->run->sysroot, *path = file->module->path;
    for (int attempt = *sysroot ? 0 : 2; attempt < 3 && !file->image.elf; attempt++) {
        /* Without a build id, nothing shows that a file found elsewhere is the same one. */
        if (attempt && *sysroot && !*file->module->build_id)
            return;
        char *candidate = attempt == 2
                              ? string_printf("%s", path)
                              : string_printf("%s/%s", sysroot, attempt ? path_name(path) : path);
        *directory_root =
            intern_bytes(&file->run->strings, candidate, path_name(candidate) - candidate);
        file->image = elf_file_open(candidate);
        if (file->image.elf && !has_build_id(file->run, file->image.elf, file->module->build_id)) {
            file->has_changed = true;
            elf_file_close(&file->image);
        }
    }
}

static bool has_checksum(Elf *elf, GElf_Word checksum)
{
    size_t size;
    const char *bytes = elf_rawfile(elf, &size);
    return bytes && capture_crc(bytes, size) == checksum;
}

static struct elf_file open_by_debug_link(struct object_file *file, const char *directory)
{
    GElf_Word checksum;
    const char *name = dwelf_elf_gnu_debuglink(file->image.elf, &checksum);
    const char *path = file->module->path, *build_id = file->module->build_id;
    for (int place = 0; name && place < 3; place++) {
        struct elf_file debug = elf_file_open(
            place < 2 ? string_printf("%s%s%s", directory, place ? ".debug/" : "", name)
                      : string_printf("%s" DEBUG_ROOT "%.*s%s", file->run->sysroot,
                                      (int)(path_name(path) - path), path, name));
        if (debug.elf && (*build_id ? has_build_id(file->run, debug.elf, build_id)
                                    : has_checksum(debug.elf, checksum)))
            return debug;
        elf_file_close(&debug);
    }
    return (struct elf_file){0};
}

/* dwz moves what several debug files share into another, which libdw seeks only on this machine. */
static void open_shared_debug(struct object_file *file)
{
    const char *name;
    const void *bytes = NULL;
    ssize_t length = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &name, &bytes);
    if (length <= 0)
        return;
    const char *build_id = build_id_text(file->run, bytes, length);
    file->shared_debug = elf_file_open(string_printf("%s/%s", file->run->sysroot, name));
    if (!file->shared_debug.elf || !has_build_id(file->run, file->shared_debug.elf, build_id)) {
        elf_file_close(&file->shared_debug);
        file->shared_debug = open_by_build_id(file->run, build_id);
    }
    if (file->shared_debug.elf)
        file->shared_dwarf = dwarf_begin_elf(file->shared_debug.elf, DWARF_C_READ, NULL);
    if (file->shared_dwarf)
        dwarf_setalt(file->dwarf, file->shared_dwarf);
}

static void close_dwarf(struct object_file *file)
{
    debug_info_deinit(&file->info);
    dwarf_end(file->dwarf);
    dwarf_end(file->shared_dwarf);
    elf_file_close(&file->shared_debug);
    file->dwarf = file->shared_dwarf = NULL;
}

/* libdw says nothing of a section that libelf cannot decompress. */
static bool has_unread_zstd(Elf *elf)
{
    enum { ZSTD = 2 }; /* ELFCOMPRESS_ZSTD, which older headers lack */
    GElf_Chdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getchdr(section, &header) && header.ch_type == ZSTD)
            return elf_compress(section, 0, 0) < 0;
    return false;
}

/* False if the file describes no code. */
static bool open_dwarf(struct object_file *file, const struct elf_file *from)
{
    if (!from->elf)
        return false;
    if (has_unread_zstd(from->elf))
        run_warn(file->run,
                 "%s has debug sections compressed with zstd, which this build's libelf cannot "
                 "read, so its frames lack lines; run `objcopy --compress-debug-sections=zlib` on "
                 "it, or link it with -gz=zlib",
                 from->path);
    file->dwarf = dwarf_begin_elf(from->elf, DWARF_C_READ, NULL);
    if (!file->dwarf)
        return false;
    open_shared_debug(file);
    if (debug_info_init(&file->info, file->run, file->dwarf))
        return true;
    close_dwarf(file);
    return false;
}

struct object_file *object_file_open(struct run *run, const struct module *module)
{
    elf_version(EV_CURRENT);
    struct object_file *file = allocate(1, sizeof *file);
    file->run = run;
    file->module = module;
    const char *directory = "";
    open_image(file, &directory);
    if (!open_dwarf(file, &file->image)) {
        file->debug = open_by_build_id(run, module->build_id);
        if (!file->debug.elf && file->image.elf)
            file->debug = open_by_debug_link(file, directory);
        open_dwarf(file, &file->debug);
    }
    release_descriptor(&file->image);
    release_descriptor(&file->debug);
    release_descriptor(&file->shared_debug);
    return file;
}

void object_file_close(struct object_file *file)
{
    if (!file)
        return;
    close_dwarf(file);
    elf_file_close(&file->image);
    elf_file_close(&file->debug);
    free(file->functions.items);
    free(file);
}

/* Among aliases, the name that a programmer would have written. */
static int name_merit(const GElf_Sym *symbol, const char *name)
{
    return 2 * (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) + (name[0] != '_');
}

static bool add_functions(struct object_file *file, Elf *elf, GElf_Word table_type)
{
    size_t before = file->functions.count;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != table_type)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            int type = GELF_ST_TYPE(symbol.st_info);
            if ((type != STT_FUNC && type != STT_GNU_IFUNC) || !symbol.st_size ||
                symbol.st_shndx == SHN_UNDEF)
                continue;
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name && *name)
                array_push(&file->functions, {.start = symbol.st_value,
                                              .end = symbol.st_value + symbol.st_size,
                                              .merit = name_merit(&symbol, name),
                                              .item = name});
        }
    }
    return file->functions.count > before;
}

/* Without its version, and without the suffix of a compiler's clone, such as .cold or .isra.0. */
static const char *table_name(struct object_file *file, uint64_t address)
{
    if (!file->has_functions) {
        file->has_functions = true;
        if (!add_functions(file, file->image.elf, SHT_SYMTAB) &&
            !add_functions(file, file->debug.elf, SHT_SYMTAB))
            add_functions(file, file->image.elf, SHT_DYNSYM);
        ranges_sort(&file->functions);
    }
    static const char *const suffixes[] = {"@",      ".cold",      ".isra.", ".constprop.",
                                           ".part.", ".lto_priv.", ".llvm.", ".localalias"};
    const char *name = ranges_find(&file->functions, address);
    if (!name)
        return NULL;
    size_t length = strlen(name);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        const char *suffix = strstr(name + 1, suffixes[i]);
        length = suffix ? MIN(length, (size_t)(suffix - name)) : length;
    }
    return intern_bytes(&file->run->strings, name, length);
}

bool object_file_look_up(struct object_file *file, uint64_t address, struct symbol_list *found)
{
    if (!file->image.elf && !file->debug.elf)
        return false;
    if (file->dwarf)
        debug_info_look_up(&file->info, address, found);
    if (!found->count)
        array_push(found, {0});
    /* DWARF gives a static C++ function its bare name, while the symbol table has the whole one. */
    struct symbol *outermost = &found->items[found->count - 1];
    if (!outermost->function || !starts_with(outermost->function, "_Z")) {
        const char *name = table_name(file, address);
        if (name && (!outermost->function || starts_with(name, "_Z")))
            outermost->function = name;
    }
    array_for_each (symbol, found)
        symbol->function = demangle(file->run, symbol->function);
    return true;
}

void object_file_warn(struct object_file *file)
{
    const char *path = file->module->path;
    /* A name that is no path, such as the vDSO's, never had a file. */
    if (file->has_warned || !strchr(path, '/'))
        return;
    file->has_warned = true;
    run_warn(file->run, "%s %s, so its frames show as module+offset; --sysroot finds a copy", path,
             file->has_changed ? "has changed since the run (its build id differs)" : "is missing");
}
