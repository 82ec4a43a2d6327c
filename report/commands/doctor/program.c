/* Reads a program's file to tell whether the loader will preload us into it. */
#include "report/commands/doctor/doctor.h"

#include "common/arch/arch.h"
#include "report/base/memory.h"
#include "report/base/message.h"
#include "report/base/words.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

/* The kernel's limits on scripts. */
enum { MAX_INTERPRETERS = 4, FIRST_LINE_BYTES = 256 };

struct program {
    const char *path;
    int descriptor;
    bool has_problem;
};

#define REFUSE(program, format, ...) \
    ((program)->has_problem = true,  \
     diagnose(VERDICT_PROBLEM, "program", "%s " format, (program)->path, ##__VA_ARGS__))

/* As execvp finds it. To be freed. */
static char *find_on_path(const char *name)
{
    if (strchr(name, '/'))
        return string_printf("%s", name);
    SCOPED char *folders = string_printf("%s", getenv("PATH") ?: "/bin:/usr/bin");
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        char *path = string_printf("%s/%s", *folder ? folder : ".", name);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return path;
        free(path);
    }
    return NULL;
}

static void examine_privileges(struct program *program, const struct stat *status)
{
    struct statvfs system;
    if (fstatvfs(program->descriptor, &system) == 0 && system.f_flag & ST_NOSUID)
        return;
    bool is_setuid = status->st_mode & S_ISUID;
    bool is_setgid = (status->st_mode & (S_ISGID | S_IXGRP)) == (S_ISGID | S_IXGRP);
    bool has_capabilities = fgetxattr(program->descriptor, "security.capability", NULL, 0) > 0;
    if (!is_setuid && !is_setgid && !has_capabilities)
        return;
    const char *what = is_setuid ? "is setuid" : is_setgid ? "is setgid" : "has file capabilities";
    if ((is_setuid && status->st_uid != getuid()) || (is_setgid && status->st_gid != getgid()) ||
        (has_capabilities && getuid() != 0)) {
        REFUSE(program, "%s, so the loader ignores LD_PRELOAD", what);
        prescribe("Profile a plain copy, or start it as the user and group that it would become.");
    } else {
        diagnose(VERDICT_NOTE, "program", "%s %s: for other users the loader ignores LD_PRELOAD",
                 program->path, what);
    }
}

static const char *loader_of(Elf *elf)
{
    size_t count = 0, length = 0;
    const char *bytes = elf_rawfile(elf, &length);
    elf_getphdrnum(elf, &count);
    for (size_t i = 0; bytes && i < count; i++) {
        GElf_Phdr segment;
        if (gelf_getphdr(elf, (int)i, &segment) && segment.p_type == PT_INTERP &&
            segment.p_offset < length &&
            memchr(bytes + segment.p_offset, 0, length - segment.p_offset))
            return bytes + segment.p_offset;
    }
    return NULL;
}

static void examine_needs(struct program *program, Elf *elf, const GElf_Shdr *header,
                          Elf_Data *data)
{
    static const char *const sanitizers[] = {"libasan", "libtsan", "liblsan", "libclang_rt.", NULL};
    GElf_Dyn entry;
    for (int i = 0; gelf_getdyn(data, i, &entry); i++) {
        const char *name =
            entry.d_tag == DT_NEEDED ? elf_strptr(elf, header->sh_link, entry.d_un.d_val) : NULL;
        if (name && starts_with_any(name, sanitizers)) {
            REFUSE(program, "uses %s, which must be the first library loaded", name);
            prescribe("Profile a build without sanitizers.");
        }
    }
}

static void examine_exports(const struct program *program, Elf *elf, const GElf_Shdr *header,
                            Elf_Data *data)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header->sh_link, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && strcmp(name, "malloc") == 0) {
            diagnose(VERDICT_NOTE, "program", "%s has a malloc of its own", program->path);
            prescribe("Its host blocks show only as mmap. Link the allocator as a shared library.");
        }
    }
}

static void examine_sections(struct program *program, Elf *elf)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header))
            continue;
        if (header.sh_type == SHT_DYNAMIC)
            examine_needs(program, elf, &header, elf_getdata(section, NULL));
        else if (header.sh_type == SHT_DYNSYM)
            examine_exports(program, elf, &header, elf_getdata(section, NULL));
    }
}

static void examine_elf(struct program *program, Elf *elf)
{
    GElf_Ehdr header;
    GElf_Phdr first;
    if (!gelf_getehdr(elf, &header))
        return REFUSE(program, "is neither an ELF program nor a script that begins with #!");
    if (header.e_machine != ARCH_ELF_MACHINE || gelf_getclass(elf) != ELFCLASS64)
        return REFUSE(program, "is not a " ARCH_PROGRAM_WORDS " program");
    if (!gelf_getphdr(elf, 0, &first))
        return REFUSE(program, "is damaged, or an object file that is not linked yet");
    const char *loader = loader_of(elf);
    if (!loader) {
        REFUSE(program, "is statically linked or a library, so no loader reads LD_PRELOAD");
        return prescribe("Link it without -static. A static CUDA runtime is fine.");
    }
    if (!starts_with(path_name(loader), "ld-linux")) {
        REFUSE(program, "is loaded by %s, which is not glibc's loader", loader);
        return prescribe("Build it against glibc.");
    }
    examine_sections(program, elf);
}

/* The program that a #! line starts, seeing through env. NULL if it names none. */
static char *interpreter_of(char *line)
{
    line[strcspn(line, "\n")] = 0;
    char *rest, *word = strtok_r(line + strlen("#!"), " \t", &rest);
    if (!word || strcmp(path_name(word), "env") != 0)
        return word;
    while ((word = strtok_r(NULL, " \t", &rest)) && (*word == '-' || strchr(word, '=')))
        ;
    return word;
}

static bool examine_open(struct program *program, const struct stat *status, int depth)
{
    if (access(program->path, X_OK) != 0) {
        REFUSE(program, "may not be executed");
        prescribe("chmod +x it, and see that its file system is not mounted noexec.");
    }
    char line[FIRST_LINE_BYTES] = "";
    if (read(program->descriptor, line, sizeof line - 1) > 0 && starts_with(line, "#!")) {
        const char *interpreter = interpreter_of(line);
        if (!interpreter || depth == MAX_INTERPRETERS) {
            REFUSE(program, "has a #! line that leads to no program");
            return true;
        }
        diagnose(VERDICT_OK, "program", "%s is a script for %s", program->path, interpreter);
        return examine_program(interpreter, depth + 1);
    }
    examine_privileges(program, status);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(program->descriptor, ELF_C_READ_MMAP, NULL);
    examine_elf(program, elf);
    elf_end(elf);
    if (!program->has_problem)
        diagnose(VERDICT_OK, "program", "%s can be profiled", program->path);
    return true;
}

bool examine_program(const char *name, int depth)
{
    SCOPED char *path = find_on_path(name);
    if (!path) {
        complain("no program %s on PATH%s", name, access(name, F_OK) == 0 ? "; begin with ./" : "");
        return false;
    }
    struct program program = {path, open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC), false};
    struct stat status;
    if (program.descriptor < 0) {
        int error = errno;
        complain("cannot read %s: %s%s", path, strerror(error),
                 stat(path, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID)
                     ? "; it is setuid or setgid, so the loader ignores LD_PRELOAD"
                     : "");
        return false;
    }
    bool is_file = fstat(program.descriptor, &status) == 0 && S_ISREG(status.st_mode);
    if (!is_file)
        complain("%s is not a file", path);
    bool is_read = is_file && examine_open(&program, &status, depth);
    close(program.descriptor);
    return is_read;
}
